// Several sizes of one model, and state on the device (I8).
include "mlir/Pass/PassBase.td"

def MakeEntries : Pass<"npu-make-entries", "::mlir::ModuleOp"> {
  let summary = "Makes a copy of the model for each of its entry points";
  let description = [{
    Each copy takes its shapes from `npu.variants`, and keeps every format and
    weight. An operator that the quantizer added has no variants, and follows its
    operands. Several copies each get a module of their own.

    ```mlir
    module attributes {npu.entries = [#npu.entry<["n" = 1]>, #npu.entry<["n" = 4]>]} {
      %0 = npu.reshape %x {npu.variants = [#npu.variant<[8]>, #npu.variant<[32]>]}
    ```
    becomes
    ```mlir
    module {
      module attributes {npu.entry = #npu.entry<["n" = 1]>} { ... tensor<8xf32> ... }
      module attributes {npu.entry = #npu.entry<["n" = 4]>} { ... tensor<32xf32> ... }
    ```
  }];
}

def KeepStates : Pass<"npu-keep-states", "::mlir::ModuleOp"> {
  let summary = "Moves states from the model's ports into lasting regions of DRAM";
  let description = [{
    A state is stored in the format and the layout in which the model reads it. A
    cache gets its whole capacity, and its length becomes a further state, from
    which the device makes the mask and the positions.

    ```mlir
    func.func @main(%h {npu.state = #npu.state<role = carried>})
      return %next
    ```
    becomes
    ```mlir
    func.func @main(%region {npu.state = #npu.state<role = lasting>})
      %h = npu.reshape %region
      %0 = npu.update %region, %next at %zero
      return %0
    ```
  }];
}
