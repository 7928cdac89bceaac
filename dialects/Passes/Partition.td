// Cutting layers into parts.
include "mlir/Pass/PassBase.td"

def Partition : Pass<"npu-partition", "::mlir::ModuleOp"> {
  let summary = "Spreads a quantized model over the target's devices";
  let description = [{
    Gives each operator an `npu.device`, and adds an `npu.transfer` wherever a
    tensor crosses a link. `pipeline` gives each device a balanced run of layers.
    `latency` divides each layer by rows or by output channels, and exchanges halos.
    On two devices,

    ```mlir
    %a = npu.conv %x, ... pads [1, 1, 1, 1]
    %b = npu.conv %a, ... pads [1, 1, 1, 1]
    ```
    becomes this for the lower half of `%b`:
    ```mlir
    %top = npu.conv ... pads [1, 1, 0, 1]
    %row = npu.slice %top offsets [0, 15, 0, 0] ...
    %above = npu.transfer %row {npu.device = 1}
    %bottom = npu.conv ... pads [0, 1, 1, 1] {npu.device = 1}
    %rows = npu.concat %above, %bottom axis 1 {npu.device = 1}
    %half = npu.conv %rows, ... pads [0, 1, 1, 1] {npu.device = 1}
    ```

    It compiles the model for several numbers of devices, one among them, and keeps
    the one that the timing model finds quickest.
  }];
  let options = [
    Option<"split", "split", "::npu::Split", "::npu::Split::Pipeline",
           "What the devices are for", [{::llvm::cl::values(
               clEnumValN(::npu::Split::Pipeline, "pipeline", "throughput"),
               clEnumValN(::npu::Split::Latency, "latency", "the time of one result"))}]>,
    Option<"devices", "devices", "unsigned", "0",
           "Use so many devices, even if fewer are quicker">,
  ];
  let dependentDialects = ["::npu::Isa::IsaDialect"];
}

def FuseBands : Pass<"npu-fuse-bands", "::mlir::ModuleOp"> {
  let summary = "Runs chains of layers in bands of rows";
  let description = [{
    Where the tensors between some layers are too large for the neuron buffer, the
    layers take turns on bands of rows, which do fit. A band gets its halo from the
    one before:

    ```mlir
    %a = npu.conv %x, ...
    %b = npu.pool max %a ... pads [1, 1, 1, 1]
    ```
    becomes, for its first two bands,
    ```mlir
    %a0 = npu.conv ...
    %b0 = npu.pool max %a0 ... pads [1, 1, 0, 1]
    %a1 = npu.conv ...
    %halo = npu.slice %a0 ...
    %rows = npu.concat %halo, %a1 axis 1
    %b1 = npu.pool max %rows ... pads [0, 1, 0, 1]
    ```

    Each band loads the weights again, so chains are kept only if the compiled
    program is the better for them. A model that gets bands is also legalized.
  }];
  let dependentDialects = ["::npu::Isa::IsaDialect"];
}
