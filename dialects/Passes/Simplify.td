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
    axes, and the host reorders inputs and outputs at no cost to the device (I6).
    Each connected region of such operators takes the order that leaves the fewest
    elements to transpose on the way in and out. A transpose that moves only axes
    of size 1 becomes a reshape.

    ```mlir
    %0 = npu.transpose %x [1, 0]
    %1 = npu.elementwise add %0, %y
    %2 = npu.transpose %1 [1, 0]
    ```
    becomes
    ```mlir
    %0 = npu.transpose %y [1, 0]
    %2 = npu.elementwise add %x, %0
    ```
  }];
}

def SinkReshapes : Pass<"npu-sink-reshapes", "::mlir::ModuleOp"> {
  let summary = "Computes elementwise operators in their producer's shape";
  let description = [{
    Operators fuse only where no reshape lies between them, so reshapes move below
    elementwise operators and reductions.

    ```mlir
    %c = npu.constant dense<[[[1.0, 2.0]]]>
    %0 = npu.reshape %x : (tensor<3x4xf32>) -> tensor<3x2x2xf32>
    %1 = npu.elementwise add %0, %c
    %2 = npu.elementwise abs %1
    ```
    becomes
    ```mlir
    %c = npu.constant dense<[[1.0, 2.0, 1.0, 2.0]]>
    %0 = npu.elementwise add %x, %c
    %1 = npu.elementwise abs %0
    %2 = npu.reshape %1 : (tensor<3x4xf32>) -> tensor<3x2x2xf32>
    ```
  }];
}

def CombineElementwise : Pass<"npu-combine-elementwise", "::mlir::ModuleOp"> {
  let summary = "Does the same arithmetic in fewer and quicker operations";
  let description = [{
    Bounds become clamps, conversions and broadcasts join their neighbours,
    constant factors and terms merge, division by a constant becomes
    multiplication, and `add(mul(a, b), c)` becomes `mul_add(a, b, c)`.

    A pattern that may change a last bit does not apply to what feeds a rounding,
    a comparison or a conversion to integers, where that bit could decide a whole step.

    SiLU's sigmoid becomes a `tanh`, which is quicker but loses tiny values, only
    where a product lies between it and every output, logarithm and division.

    ```mlir
    %0 = npu.elementwise sub %x, %three
    %1 = npu.elementwise div %0, %four
    %2 = npu.elementwise mul %1, %two
    ```
    becomes
    ```mlir
    %a = npu.constant dense<0.5>
    %b = npu.constant dense<-1.5>
    %2 = npu.elementwise mul_add %x, %a, %b
    ```
  }];
}

def FoldIntoProducts : Pass<"npu-fold-into-products", "::mlir::ModuleOp"> {
  let summary = "Folds scales, biases, clamps and padding into convolutions and matrix products";
  let description = [{
    A factor or term for each channel after a convolution or matrix product, such
    as a batch normalisation, joins its scale and bias, and so does one factor
    for a whole operand. Zero padding joins a convolution's own, also from behind
    a factor. The weights do not change, so any that are powers of two stay so.
    Squares of pixels that were sliced out and joined as channels become a stride,
    taps that meet only padding go, and a softmax's division moves behind the product that reads it.

    ```mlir
    %c = npu.constant dense<[[[[2.0, -4.0]]]]>
    %0 = npu.elementwise mul %x, %half
    %1 = npu.pad %0 low [0, 1, 0, 0] high [0, 0, 0, 0] value 0.0
    %2 = npu.conv %1, %w, %ones, %ones ... pads [0, 0, 0, 0]
    %3 = npu.elementwise mul_add %2, %c, %c clamp [0.0, 6.0]
    ```
    becomes
    ```mlir
    %scale = npu.constant dense<[1.0, -2.0]>
    %bias = npu.constant dense<[4.0, -8.0]>
    %3 = npu.conv %x, %w, %scale, %bias ... pads [1, 0, 0, 0] clamp [0.0, 6.0]
    ```
  }];
}

def MergeMovement : Pass<"npu-merge-movement", "::mlir::ModuleOp"> {
  let summary = "Lets concatenations and pads reuse the work of earlier ones";
  let description = [{
    A concatenation takes an earlier one in place of that one's parts, so that a
    growing list, as in DenseNet, is never copied. Two pads with one value merge,
    and a transpose that moves only axes of size 1 becomes a reshape. It changes no
    bit, so it also tidies the entry points of a quantized model.

    ```mlir
    %0 = npu.concat %a, %b axis 3
    %1 = npu.concat %a, %b, %c axis 3
    ```
    becomes
    ```mlir
    %0 = npu.concat %a, %b axis 3
    %1 = npu.concat %0, %c axis 3
    ```
  }];
}

def FoldShuffles : Pass<"npu-fold-shuffles", "::mlir::ModuleOp"> {
  let summary = "Moves shuffles of channels into the weights of products";
  let description = [{
    A shuffle is a transpose that reorders the factors of the last axis, as in
    ShuffleNet or a pixel shuffle. If only products and elementwise operators
    make its input, their filters and constants are reordered instead. Otherwise
    each channel is followed through slices and concatenations. A product then
    reads its channels in the order in which they are stored, with reordered
    weights, and any other operator gets them from a gather of whole planes.

    ```mlir
    %w = npu.constant dense<[[[1.0, 2.0, 3.0, 4.0]]]>
    %0 = npu.reshape %x : (tensor<1x32x4xf32>) -> tensor<32x2x2xf32>
    %1 = npu.transpose %0 [0, 2, 1]
    %2 = npu.reshape %1 : (tensor<32x2x2xf32>) -> tensor<1x32x4xf32>
    %3 = npu.matmul %2, %w, %scale, %bias
    ```
    becomes
    ```mlir
    %w = npu.constant dense<[[[1.0, 3.0, 2.0, 4.0]]]>
    %3 = npu.matmul %x, %w, %scale, %bias
    ```
  }];
}
