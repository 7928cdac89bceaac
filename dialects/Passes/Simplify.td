// The passes between import and quantization.
include "mlir/Pass/PassBase.td"

def MergeDuplicates : Pass<"npu-cse", "::mlir::ModuleOp"> {
  let summary = "Eliminates common subexpressions, across layers too";
  let description = [{
    This is MLIR's `--cse`, except that operators which differ only in their
    `npu.layer` count as equal. The first one stays, with its name.

    ```mlir
    %a = npu.elementwise abs %x {npu.layer = "left"}
    %b = npu.elementwise abs %x {npu.layer = "right"}
    %y = npu.elementwise add %a, %b {npu.layer = "sum"}
    ```
    becomes
    ```mlir
    %a = npu.elementwise abs %x {npu.layer = "left"}
    %y = npu.elementwise add %a, %a {npu.layer = "sum"}
    ```
  }];
}

def CancelTransposes : Pass<"npu-cancel-transposes", "::mlir::ModuleOp"> {
  let summary = "Reorders the axes of whole regions, so that transposes vanish";
  let description = [{
    Elementwise operators, slices, concatenations and pads work in any order of
    axes, and the host reorders inputs and outputs for nothing (I6). Each region
    of such operators takes the order that leaves the fewest elements to
    transpose at its edge.

    ```mlir
    func.func @f(%x: tensor<3x8xf32> {npu.port = #npu.port<"x", float32, [3, 8], [0, 1]>})
      %0 = npu.elementwise abs %x
      %1 = npu.transpose %0 [1, 0]
    ```
    becomes
    ```mlir
    func.func @f(%x: tensor<8x3xf32> {npu.port = #npu.port<"x", float32, [3, 8], [1, 0]>})
      %1 = npu.elementwise abs %x
    ```
  }];
}

def SinkReshapes : Pass<"npu-sink-reshapes", "::mlir::ModuleOp"> {
  let summary = "Computes elementwise operators in their producer's shape";
  let description = [{
    Operators fuse only where no reshape lies between them, so
    `abs(reshape(x))` becomes `reshape(abs(x))`.
  }];
}

def CombineElementwise : Pass<"npu-combine-elementwise", "::mlir::ModuleOp"> {
  let summary = "Does the same arithmetic in fewer and quicker operations";
  let description = [{
    Bounds become clamps, conversions and broadcasts join their neighbours,
    constant factors and terms merge, division by a constant becomes
    multiplication, and `add(mul(a, b), c)` becomes `mul_add(a, b, c)`.

    Whatever may change a last bit is left undone before a rounding, a comparison
    or a conversion to integers, where that bit could decide a whole step.

    SiLU's sigmoid becomes a `tanh`, which is quicker but loses tiny values, only
    where a product lies between it and every output, logarithm and division.
  }];
}

def FoldIntoProducts : Pass<"npu-fold-into-products", "::mlir::ModuleOp"> {
  let summary = "Gives the output stage the work that it does for nothing";
  let description = [{
    A factor or term for each channel after a convolution or matrix product, such
    as a batch normalisation, joins its scale and bias, and so does one factor
    for a whole operand. Zero padding joins a convolution's own. The weights do
    not change, so any that are powers of two stay so.
  }];
}
