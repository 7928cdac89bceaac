// From the quantized npu dialect to instructions with addresses.
include "mlir/Pass/PassBase.td"

def Legalize : Pass<"npu-legalize", "::mlir::ModuleOp"> {
  let summary = "Adds the copies that layouts need, and expands pads and requirements";
  let description = [{
    Reshapes, slices and concatenations cost nothing, since each is a view of
    another tensor's memory. Where that cannot be, as for a reshape of a strided
    slice or a tensor that is concatenated twice, this adds a copy:

    ```mlir
    %y = npu.concat %x, %x axis 0
    ```
    becomes
    ```mlir
    %c = npu.elementwise copy %x
    %y = npu.concat %x, %c axis 0
    ```
  }];
  let dependentDialects = ["::npu::NpuDialect"];
}

def PlanTiles : Pass<"npu-plan", "::mlir::ModuleOp"> {
  let summary = "Chooses tiles, loop orders and what stays on chip";
  let description = [{
    Operators form groups: one operator, and the elementwise operators and
    reductions of short rows that follow from it. The first of each gets an
    `npu.plan`, and a tensor that stays in the neuron buffer an `npu.address`.

    | entry | meaning |
    |---|---|
    | `tile` | the tile's size along each axis; for a product, the rows and columns of a data block |
    | `loops` | for a product: channel groups in a pass and in a chunk, input channels in a slice (0 for all), and whether weights are kept |
    | `frames` | bytes of scratch for a data block, and for a tile's results |
    | `scratch` | the interval of the neuron buffer that holds those |
  }];
  let dependentDialects = ["::npu::NpuDialect"];
}

def ExpandTiles : Pass<"npu-tile", "::mlir::ModuleOp"> {
  let summary = "Expands the plans into instructions on virtual buffers";
  let description = [{
    Replaces the model by an `isa.program`. It makes no choices of its own. Weights
    are packed run by run, and block terms that are all zero are masked out.
  }];
  let dependentDialects = ["::npu::Isa::IsaDialect"];
}

def Allocate : Pass<"npu-allocate", "::mlir::ModuleOp"> {
  let summary = "Gives each virtual buffer an address";
  let description = [{
    Reusing an address makes a dependency, so on chip a buffer takes the place that
    has been free for longest. That is all there is to double buffering:

    ```mlir
    %a = isa.buffer accumulator 200
    %b = isa.buffer accumulator 200
    ```
    become `at 0` and `at 200`, even if `%a` is done with before `%b` begins.
  }];
}

def Schedule : Pass<"npu-schedule", "::mlir::ModuleOp"> {
  let summary = "Orders instructions so that units overlap";
  let description = [{
    List scheduling under the machine's own dependency rule (I3) and costs. Loads
    move ahead into idle time on the bus, so a layer's weights arrive during the
    layers before it.
  }];
}
