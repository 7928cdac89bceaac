// The operators of the npu dialect.
#ifndef NPU_OPS
#define NPU_OPS

include "NpuBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Npu_ClampedOpInterface : OpInterface<"ClampedOpInterface"> {
  let cppNamespace = "::npu";
  let description = "An operator that clamps its result, then converts it to any format.";
  let methods = [
    InterfaceMethod<"", "::npu::Clamp", "getClamp", (ins), [{}],
                    [{ return ::npu::toClamp($_op.getBoundsAttr()); }]>,
    InterfaceMethod<"", "void", "setClamp", (ins "::npu::Clamp":$clamp), [{}],
                    [{ $_op.setBoundsAttr(::npu::toBounds($_op.getContext(), clamp)); }]>,
  ];
}

def Npu_ProductOpInterface : OpInterface<"ProductOpInterface", [Npu_ClampedOpInterface]> {
  let cppNamespace = "::npu";
  let description = [{
    An operator of the matrix unit. Its operands are the input, the weights, and
    a scale and a bias for each channel, which is the result's last axis. A scale
    of shape `[terms, channels]` gives each term of constant weights its own (U5).
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::RankedTensorType>", "getInput">,
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::RankedTensorType>", "getWeights">,
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::RankedTensorType>", "getScale">,
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::RankedTensorType>", "getBias">,
    InterfaceMethod<"Whether each term of the weights has its own scale.", "bool",
                    "hasTermScales", (ins), [{}],
                    [{ return $_op.getScale().getType().getRank() == 2; }]>,
    InterfaceMethod<"The value outside the input.", "float", "getPaddingValue", (ins), [{}], [{
      auto padding = $_op->template getAttrOfType<::mlir::FloatAttr>("padding");
      return padding ? padding.getValue().convertToFloat() : 0;
    }]>,
    InterfaceMethod<"The weights of one sum.", "int64_t", "getDepth">,
    InterfaceMethod<"The multiply-accumulates of the source model.", "int64_t",
                    "getMacs", (ins), [{}], [{
      return $_op.getSourceMacs().value_or(
          $_op.getType().getNumElements() * $_op.getDepth());
    }]>,
  ];
}

def Npu_DataMovementOpInterface : OpInterface<"DataMovementOpInterface"> {
  let cppNamespace = "::npu";
  let description = [{
    An operator that computes nothing. Each element of its result is a fill value
    or an element of a moved operand, in the same format.
  }];
  let methods = [
    InterfaceMethod<"The operands whose elements reach the result, which come first.",
                    "::mlir::OperandRange", "getMovedOperands", (ins), [{}],
                    [{ return $_op->getOperands().take_front(); }]>,
  ];
}

def Npu_AnyAxisOrderOpInterface : OpInterface<"AnyAxisOrderOpInterface"> {
  let cppNamespace = "::npu";
  let description = [{
    An operator that still works if its operands and its result are all
    transposed in the same way.
  }];
  let methods = [
    InterfaceMethod<"Adapts the attributes to tensors whose axis `n` was axis `order[n]`.",
                    "void", "permuteAxes", (ins "::llvm::ArrayRef<int64_t>":$order)>,
  ];
}
defvar Npu_AnyAxisOrder = DeclareOpInterfaceMethods<Npu_AnyAxisOrderOpInterface>;

class Npu_Op<string mnemonic, list<Trait> traits = []>
    : Op<Npu_Dialect, mnemonic, !listconcat(traits, [Pure])> {
  let hasVerifier = 1;
  defvar types = " attr-dict `:` functional-type(operands, results)";
  string ending = types;
  string clampedEnding = " (`clamp` custom<Bounds>($bounds)^)?" # types;
}

class Npu_Array<int size> : ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<size>]>;
/// The upper bound keeps the verifiers' own arithmetic from overflowing.
class Npu_AllFrom<int least> : AttrConstraint<
    CPred<"::llvm::all_of(::llvm::cast<::mlir::DenseI64ArrayAttr>($_self).asArrayRef(), "
          "[](int64_t n) { return " # least # " <= n && n <= INT32_MAX; })">,
    "whose values are from " # least # " to 2^31 - 1">;
class Npu_Counts<int least> : ConfinedAttr<DenseI64ArrayAttr, [Npu_AllFrom<least>]>;
def Npu_Positive2 : ConfinedAttr<Npu_Array<2>, [Npu_AllFrom<1>]>;
def Npu_Pads : ConfinedAttr<Npu_Array<4>, [Npu_AllFrom<0>]>;
def Npu_Macs : OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>;
def Npu_Bounds : OptionalAttr<ConfinedAttr<DenseF32ArrayAttr, [DenseArrayCount<2>]>>;

def Npu_ConstantOp : Npu_Op<"constant", [ConstantLike]> {
  let summary = "A constant tensor";
  let description = [{
    The value has the result's shape. For fixed and power data it holds words,
    in the narrowest of `i8`, `i16` and `i32` that fits them.
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Npu_TensorOf<[F32, I32, Npu_FixedType, Npu_FixedTermsType,
                                    Npu_PowerType]>:$result);
  let assemblyFormat = "attr-dict $value custom<ConstantType>(ref($value), type($result))";
  let builders = [OpBuilder<(ins "const Tensor &":$tensor)>];
  let extraClassDeclaration = [{ Tensor getTensor(); }];
  let hasFolder = 1;
}

def Npu_ConvOp : Npu_Op<"conv", [Npu_ClampedOpInterface, Npu_ProductOpInterface]> {
  let summary = "Two-dimensional convolution";
  let description = [{
    `clamp(sum * scale + bias)` of an input `[N, H, W, C]` and weights
    `[O, KH, KW, C / groups]`. Pads are top, left, bottom and right. Scale and
    bias are constants.

    Input and weights are both `f32`, or both quantized as the target's cell
    takes them (N6, N10); the sum is then exact, and the rest is U5. `source_macs`
    overrides the count where an importer added zero weights. `padding` is the
    value outside the input, converted to its format; with power data it is 0.
  }];
  let arguments = (ins Npu_RealTensor<[4]>:$input, Npu_WeightTensor<[4]>:$weights,
                       Npu_TensorOf<[F32], [1, 2]>:$scale, Npu_TensorOf<[F32], [1]>:$bias,
                       Npu_Positive2:$strides, Npu_Positive2:$dilations, Npu_Pads:$pads,
                       DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$groups,
                       Npu_Bounds:$bounds, Npu_Macs:$source_macs,
                       OptionalAttr<F32Attr>:$padding);
  let results = (outs Npu_RealTensor<[4]>:$result);
  let assemblyFormat = "operands `strides` $strides `dilations` $dilations `pads` $pads"
                       # clampedEnding;
  let extraClassDeclaration = [{
    int64_t getDepth() { return elementCount(shapeOf(getWeights()).drop_front()); }
    Window getWindow();
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$input,
      "::mlir::Value":$weights, "::mlir::Value":$scale, "::mlir::Value":$bias,
      "::llvm::ArrayRef<int64_t>":$strides, "::llvm::ArrayRef<int64_t>":$dilations,
      "::llvm::ArrayRef<int64_t>":$pads, "uint64_t":$groups,
      "::mlir::DenseF32ArrayAttr":$bounds, "::mlir::IntegerAttr":$macs), [{
    build($_builder, $_state, type, input, weights, scale, bias, strides, dilations, pads,
          groups, bounds, macs, nullptr);
  }]>];
}

def Npu_MatMulOp : Npu_Op<"matmul", [Npu_ClampedOpInterface, Npu_ProductOpInterface]> {
  let summary = "Batched matrix product";
  let description = [{
    `[B, M, K]` by weights `[B or 1, N, K]` gives `[B, M, N]`. The weights may be
    computed. Formats, scale, bias and clamp are as for `npu.conv`.
  }];
  let arguments = (ins Npu_RealTensor<[3]>:$input, Npu_WeightTensor<[3]>:$weights,
                       Npu_TensorOf<[F32], [1, 2]>:$scale, Npu_TensorOf<[F32], [1]>:$bias,
                       Npu_Bounds:$bounds, Npu_Macs:$source_macs);
  let results = (outs Npu_RealTensor<[3]>:$result);
  let assemblyFormat = "operands" # clampedEnding;
  let extraClassDeclaration = [{
    int64_t getDepth() { return shapeOf(getWeights()).back(); }
  }];
}

def Npu_PoolOp : Npu_Op<"pool", [Npu_ClampedOpInterface]> {
  let summary = "Two-dimensional pooling";
  let description = [{
    Combines each window of `[N, H, W, C]` in float32, padding left out. A sum
    multiplies each tap by `scale`, which makes an average.
  }];
  let arguments = (ins Npu_ReduceKindAttr:$kind, Npu_RealTensor<[4]>:$input,
                       Npu_Positive2:$kernel, Npu_Positive2:$strides,
                       Npu_Positive2:$dilations, Npu_Pads:$pads,
                       DefaultValuedAttr<F32Attr, "1.0f">:$scale, Npu_Bounds:$bounds);
  let results = (outs Npu_RealTensor<[4]>:$result);
  let assemblyFormat = [{
    `` $kind $input `kernel` $kernel `strides` $strides `dilations` $dilations `pads` $pads
  }] # clampedEnding;
  let extraClassDeclaration = [{ Window getWindow(); }];
}

def Npu_ElementwiseOp : Npu_Op<"elementwise", [Npu_ClampedOpInterface, Npu_AnyAxisOrder]> {
  let summary = "One operation of the vector unit on each element";
  let description = [{
    Operands have the result's rank, and broadcast to it along axes of size 1.
    It computes in int32 where all are `i32` and the operation has that form, and
    else in float32. `copy` is therefore also conversion (N4), broadcast and,
    with a clamp, ReLU.
  }];
  let arguments = (ins Npu_VectorOpAttr:$kind, Variadic<Npu_Tensor<>>:$inputs,
                       Npu_Bounds:$bounds);
  let results = (outs Npu_Tensor<>:$result);
  let assemblyFormat = "`` $kind $inputs" # clampedEnding;
  let hasCanonicalizeMethod = 1;
}

def Npu_LookupOp : Npu_Op<"lookup"> {
  let summary = "A piecewise-linear function of each element (U9)";
  let description = [{
    It costs no instruction where it alone reads the `f32` result of a product or
    of an elementwise operator, and follows it in its group.
  }];
  let arguments = (ins Npu_RealTensor<>:$input, Npu_FunctionAttr:$function);
  let results = (outs Npu_RealTensor<>:$result);
  let assemblyFormat = "$input $function" # ending;
}

def Npu_ReduceOp : Npu_Op<"reduce"> {
  let summary = "Reduces the last axis to size 1";
  let description = [{
    In int32 for `i32`, else in float32 and in the order of the target's reducer,
    with the rows laid end to end (U7).
  }];
  let arguments = (ins Npu_ReduceKindAttr:$kind, Npu_PlainTensor<>:$input);
  let results = (outs Npu_PlainTensor<>:$result);
  let assemblyFormat = "`` $kind $input" # ending;
}

def Npu_SegmentReduceOp : Npu_Op<"segment_reduce"> {
  let summary = "Reduces ragged segments (U8)";
  let description = "As `npu.reduce`, for consecutive segments of the given lengths.";
  let arguments = (ins Npu_ReduceKindAttr:$kind, Npu_PlainTensor<[1]>:$input,
                       Npu_Counts<1>:$lengths);
  let results = (outs Npu_PlainTensor<[1]>:$result);
  let assemblyFormat = "`` $kind $input $lengths" # ending;
}

class Npu_MoveOp<string mnemonic, list<Trait> traits = [],
                 Trait format = SameOperandsAndResultElementType>
    : Npu_Op<mnemonic, !listconcat(traits, [format, Npu_DataMovementOpInterface])> {
  let results = (outs Npu_PlainTensor<>:$result);
}

def Npu_ReshapeOp : Npu_MoveOp<"reshape"> {
  let summary = "The same elements in another shape";
  let arguments = (ins Npu_PlainTensor<>:$input);
  let assemblyFormat = "$input" # ending;
  let hasFolder = 1;
}

def Npu_TransposeOp : Npu_MoveOp<"transpose"> {
  let summary = "Reorders axes";
  let description = "Axis `n` of the result is axis `permutation[n]` of the input.";
  let arguments = (ins Npu_PlainTensor<>:$input, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = "$input $permutation" # ending;
  let hasFolder = 1;
}

def Npu_SliceOp : Npu_MoveOp<"slice", [Npu_AnyAxisOrder]> {
  let summary = "A strided box of a tensor";
  let arguments = (ins Npu_PlainTensor<>:$input, Npu_Counts<0>:$offsets,
      ConfinedAttr<DenseI64ArrayAttr, [DenseArrayStrictlyPositive<DenseI64ArrayAttr>]>:$steps);
  let assemblyFormat = "$input `offsets` $offsets `steps` $steps" # ending;
  let hasFolder = 1;
}

def Npu_ConcatOp : Npu_MoveOp<"concat", [Npu_AnyAxisOrder]> {
  let summary = "Joins tensors along one axis";
  let arguments = (ins Variadic<Npu_PlainTensor<>>:$inputs, I64Attr:$axis);
  let assemblyFormat = "$inputs `axis` $axis" # ending;
  let extraClassDeclaration = [{
    ::mlir::OperandRange getMovedOperands() { return getInputs(); }
  }];
  let hasFolder = 1;
}

def Npu_PadOp : Npu_MoveOp<"pad", [Npu_AnyAxisOrder]> {
  let summary = "Surrounds a tensor with one value";
  let description = "The value is converted to the tensor's format.";
  let arguments = (ins Npu_PlainTensor<>:$input, Npu_Counts<0>:$low, Npu_Counts<0>:$high,
                       F32Attr:$value);
  let assemblyFormat = "$input `low` $low `high` $high `value` $value" # ending;
}

def Npu_GatherOp : Npu_MoveOp<"gather", [], AllElementTypesMatch<["input", "result"]>> {
  let summary = "Picks rows by index";
  let description = [{
    `[A, R, C]` at indices `[N]` gives `[A, N, C]`. An index outside 0 to `R`
    gives zeros.
  }];
  let arguments = (ins Npu_PlainTensor<[3]>:$input, Npu_TensorOf<[I32], [1]>:$indices);
  let assemblyFormat = "$input `,` $indices" # ending;
}

def Npu_UpdateOp
    : Npu_MoveOp<"update", [AllTypesMatch<["input", "result"]>],
                 AllElementTypesMatch<["input", "rows"]>> {
  let summary = "Replaces rows by index, in place";
  let description = [{
    Row `indices[n]` of `[A, R, C]` becomes row `n` of `[A, N, C]`, in the order
    of `n`. An index outside 0 to `R` changes nothing. The back end takes only a
    lasting argument as the input, and stores the rows there (I7) once nothing
    reads the old ones.
  }];
  let arguments = (ins Npu_PlainTensor<[3]>:$input, Npu_PlainTensor<[3]>:$rows,
                       Npu_TensorOf<[I32], [1]>:$indices);
  let assemblyFormat = "$input `,` $rows `at` $indices" # ending;
  let extraClassDeclaration = [{
    ::mlir::OperandRange getMovedOperands() { return getOperands().take_front(2); }
  }];
}

def Npu_RequireOp
    : Npu_Op<"require", [Npu_DataMovementOpInterface, AllTypesMatch<["input", "result"]>]> {
  let summary = "Passes a tensor on, and fails the run unless a condition holds";
  let description = [{
    Every element of the condition must be 1, where the others would be 0. The
    machine has no traps, so the back end stores the least of them for the host
    to look at (`isa.host_check`).
  }];
  let arguments = (ins Npu_TensorOf<[I32]>:$input, Npu_TensorOf<[I32]>:$condition,
                       StrAttr:$message);
  let results = (outs Npu_TensorOf<[I32]>:$result);
  let assemblyFormat = "$input `if` $condition `else` $message" # ending;
  let hasVerifier = 0;
  let extraClassDeclaration = [{
    /// The message, with the name of the layer in front.
    std::string getComplaint();
  }];
}

def Npu_TransferOp
    : Npu_Op<"transfer", [Npu_DataMovementOpInterface, AllTypesMatch<["input", "result"]>]> {
  let summary = "Brings a tensor from another device (I5)";
  let description = [{
    An operator runs on the device in its `npu.device`, or else on device 0, where
    the inputs also arrive. Apart from constants, which are wherever they are
    used, only this one reads a tensor of another device.
  }];
  let arguments = (ins Npu_Tensor<>:$input);
  let results = (outs Npu_Tensor<>:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
  let hasVerifier = 0;
}

#endif
