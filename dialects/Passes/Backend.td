// From the quantized npu dialect to instructions with addresses. Each pass does
// nothing to a module that is past its stage.
include "mlir/Pass/PassBase.td"

def CheckProgramSize : Pass<"npu-check-program-size", "::mlir::ModuleOp"> {
  let summary = "Refuses a model that is too large for the target in any format";
  let description = [{
    Bounds the instructions and the DRAM from below, by the shapes alone. It changes
    nothing and takes no time, so it runs before quantizing. With `dram_size = 767`,

    ```mlir
    %y = npu.elementwise abs %x : (tensor<1024xf32>) -> tensor<1024xf32>
    ```
    gives
    ```
    error: the inputs, outputs and weights need over 768 bytes in any format, but the dram_size is 767
    ```
  }];
}

def Legalize : Pass<"npu-legalize", "::mlir::ModuleOp"> {
  let summary = "Adds the copies that layouts need, and expands pads and requirements";
  let description = [{
    Reshapes, slices and concatenations cost nothing, since each is a view of
    another tensor's memory. Where that cannot be, as for a reshape of a strided
    slice or a tensor that is concatenated twice, this adds a copy. So it does of a
    part of a tensor in DRAM that is read many times, to have it on chip.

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
  let summary = "Forms groups, and chooses their tiles and what stays on chip";
  let description = [{
    Moves each operator that computes into an `npu.group`, along with the elementwise
    operators and reductions of short rows that follow from it. Each group gets a
    plan and scratch, and each tensor that stays in the neuron buffer a placement:

    ```mlir
    %a = npu.elementwise abs %x
    %b = npu.elementwise sqrt %a
    %c = npu.reshape %b
    ```
    becomes
    ```mlir
    %g = npu.group plan #npu.vector_plan<tile = [64]> scratch <..., inner_frame = 512> {
      %a = npu.elementwise abs %x
      %b = npu.elementwise sqrt %a {npu.placement = #npu.placement<address = 0>}
      npu.yield %b
    }
    %c = npu.reshape %g
    ```
  }];
  let dependentDialects = ["::npu::NpuDialect"];
}

def ExpandTiles : Pass<"npu-tile", "::mlir::ModuleOp"> {
  let summary = "Expands the groups into instructions on virtual buffers";
  let description = [{
    Replaces the model by an `isa.program`. It makes no choices of its own, and
    refuses an edited plan that would change the results. Weights are packed run by
    run, and block terms that are all zero are masked out.

    ```mlir
    %y = npu.group plan #npu.vector_plan<tile = [5]>
                   scratch <begin = 0, end = 120, outer_frame = 0, inner_frame = 60> {
      %a = npu.elementwise abs %x : (tensor<8xf32>) -> tensor<8xf32>
      %b = npu.elementwise sqrt %a : (tensor<8xf32>) -> tensor<8xf32>
      npu.yield %b : tensor<8xf32>
    } : tensor<8xf32>
    ```
    becomes this for the first five elements, and the like for the last three:
    ```mlir
    %t = isa.buffer neuron 60 within [0, 120]
    isa.load source = %x[0] ..., result = %t[0] ..., extent3 = 20
    isa.vector a = %t[0] ..., result = %t[20] ..., op = abs, extent3 = 5
    isa.vector a = %t[20] ..., result = %t[40] ..., op = sqrt, extent3 = 5
    isa.store source = %t[40] ..., result = %y[0] ..., extent3 = 20
    ```
  }];
  let dependentDialects = ["::npu::Isa::IsaDialect"];
}

def Allocate : Pass<"npu-allocate", "::mlir::ModuleOp"> {
  let summary = "Gives each virtual buffer an address";
  let description = [{
    Reusing an address makes a dependency, so on chip a buffer takes the place that
    has been free for longest. This alone gives double buffering. Even though each of

    ```mlir
    %a = isa.buffer weight 100000
    %b = isa.buffer weight 100000
    %c = isa.buffer weight 100000
    ```
    is dead before the next begins, they become
    ```mlir
    %a = isa.buffer weight 100000 at 0
    %b = isa.buffer weight 100000 at 100000
    %c = isa.buffer weight 100000 at 0
    ```

    If it chose any address, it marks the program as `isa.unscheduled`.
  }];
}

def Schedule : Pass<"npu-schedule", "::mlir::ModuleOp"> {
  let summary = "Orders instructions so that units overlap";
  let description = [{
    List scheduling under the machine's own dependency rule (I3) and costs. Loads
    move ahead into idle time on the bus, so a layer's weights arrive during the
    layers before it.

    ```mlir
    isa.load source = %d[0] f32, result = %n[0] f32
    isa.vector a = %n[0] f32, result = %n[8] f32
    isa.load source = %d[8] f32, result = %n[0] f32
    isa.load source = %d[4] f32, result = %n[4] f32
    ```
    becomes
    ```mlir
    isa.load source = %d[0] f32, result = %n[0] f32
    isa.load source = %d[4] f32, result = %n[4] f32
    isa.vector a = %n[0] f32, result = %n[8] f32
    isa.load source = %d[8] f32, result = %n[0] f32
    ```

    It acts on a program that is marked as `isa.unscheduled`, and removes the mark.
    Any other was scheduled before or written by hand, and keeps its order.
  }];
  let options = [
    Option<"always", "always", "bool", "false",
           "Also reorder a program whose buffers all came with addresses">,
  ];
}

def PrintLifetimes : Pass<"npu-print-lifetimes", "::mlir::ModuleOp"> {
  let summary = "Prints when each buffer is in use";
  let description = [{
    Prints the analysis that `--npu-allocate` uses. Instructions count from 0.

    ```mlir
    isa.host_write %0[0] <"x", float32, [1], [0]> : tensor<1xf32>
    isa.load source = %0[0] f32, result = %1[0] f32
    isa.vector a = %1[0] f32, result = %2[0] f32, op = abs
    ```
    gives, among others,
    ```
    %0 dram 4: the whole program
    %1 neuron 4: instructions 0 to 1
    ```
  }];
}

def PrintDependencies : Pass<"npu-print-dependencies", "::mlir::ModuleOp"> {
  let summary = "Prints what each instruction touches, and what it waits for";
  let description = [{
    Prints the memory effects, and the analysis that `--npu-schedule` uses. All
    buffers must have addresses. An instruction that `follows` another starts after
    it, but does not wait for its results.

    ```mlir
    isa.load source = %0[0] f32, result = %1[0] f32
    isa.vector a = %1[0] f32, b = f32 1.0, result = %1[8] f32, op = add
    ```
    gives
    ```
    0 isa.load: reads dram %0, writes neuron %1
    1 isa.vector: reads neuron %1, writes neuron %1; waits for 0
    ```
  }];
}
