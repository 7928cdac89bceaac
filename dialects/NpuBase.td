// The npu dialect, its types and its attributes.
#ifndef NPU_BASE
#define NPU_BASE

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Npu_Dialect : Dialect {
  let name = "npu";
  let cppNamespace = "::npu";
  let summary = "Neural networks on static, channels-last tensors";
  let description = [{
    A model is one `func.func`, whose arguments and results each carry an
    `npu.port`. Importers decompose every source operator into the few here, and
    name each one's source layer in its `npu.layer`. A module with several entry
    points holds a module for each, and nothing else.

    The element type is the number format: `f32`, `i32` (booleans too, as 0 and
    1), `!npu.fixed` or `!npu.power`. An operator that computes reads any format
    and converts to that of its result, as the hardware does, so quantizing
    changes types and adds few operators. Data movement keeps the format, and
    does not take power data, whose packed runs must start on a byte.

    These attributes may be attached, and any other `npu.*` is refused:

    | on | attribute | holds |
    |---|---|---|
    | the module | `npu.target` | an `#npu.target`, or a target's YAML as a string |
    | | `npu.frozen` | the inputs that may have one value only |
    | | `npu.tolerances` | what saturation costs |
    | | `npu.float64` | that the source model computes in float64 |
    | | `npu.timing_only` | that it was calibrated on random data |
    | | `npu.entries` | the entry points that `--npu-make-entries` is to make of it; none at first, while it is simplified alike at each size |
    | | `npu.entry` | the entry point that it is |
    | an argument or a result | `npu.port` | its name, type and layout on the host |
    | | `npu.state` | its part in a state that the device keeps |
    | either, or an operator | `npu.variants` | how it differs in each of `npu.entries` |
    | a result | `npu.check` | the message of the `npu.require` that it stands for |
    | an operator | `npu.layer` | the name of its layer in the source model |
    | | `npu.device` | the device that runs it |
    | | `npu.placement` | its result's address on chip |
    | | `npu.channel_gains`, `npu.channel_order` | how the quantizer scaled and reordered its channels |
    | | `npu.stored_as` | the gain and the offset with which it fills its format |
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    void registerTypesAndAttributes();
    void registerGroupOps();
  }];
}

/// Marks the operators that exist only from `--npu-plan` on.
def Npu_Planned : NativeOpTrait<"Planned"> { let cppNamespace = "::npu"; }

class Npu_Attr<string name, string keyword> : AttrDef<Npu_Dialect, name> {
  let mnemonic = keyword;
}

/// An enumeration of the Numerics or Machine library, by its own spellings.
class Npu_EnumParameter<string type> : AttrOrTypeParameter<"::npu::" # type, ""> {
  let parser = "::npu::parseKeywordAs<::npu::" # type # ">($_parser)";
  let printer = "$_printer << ::npu::nameOf($_self)";
}

class Npu_EnumAttr<string type, string keyword> : Npu_Attr<type, keyword> {
  let parameters = (ins Npu_EnumParameter<type>:$value);
  let assemblyFormat = "$value";
  let returnType = "::npu::" # type;
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::npu::" # type # "Attr::get($_builder.getContext(), $0)";
}

def Npu_VectorOpAttr : Npu_EnumAttr<"VectorOp", "op"> {
  let summary = "An operation of the vector unit (U6)";
}

def Npu_ReduceKindAttr : Npu_EnumAttr<"ReduceKind", "reduce"> {
  let summary = "`sum`, `max` or `min`";
}

def Npu_TableAttr : Npu_Attr<"Table", "table"> {
  let summary = "A coding table (N2)";
  let description = [{
    The exponent of each code, or `zero`: `[0, -1, -2, zero]`.
  }];
  let parameters = (ins ArrayRefParameter<"int8_t">:$exponents);
  let hasCustomAssemblyFormat = 1;
}

def Npu_ExactFloats : AttrOrTypeParameter<"::mlir::DenseF32ArrayAttr", ""> {
  let printer = "::npu::printExactly($_printer, $_self)";
}

def Npu_FunctionAttr : Npu_Attr<"Function", "function"> {
  let summary = "A piecewise-linear function (U9)";
  let description = [{
    Segment `n` of up to 64 is `x * slopes[n] + intercepts[n]`, and starts at
    `(first + n) * 2^-point`. The first and the last reach to infinity.
  }];
  let parameters = (ins "int16_t":$point, "int16_t":$first, Npu_ExactFloats:$slopes,
                        Npu_ExactFloats:$intercepts);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let builders = [AttrBuilder<(ins "const PiecewiseLinear &":$function)>];
  let extraClassDeclaration = [{ PiecewiseLinear getSegments() const; }];
}

def Npu_PortAttr : Npu_Attr<"Port", "port"> {
  let summary = "An input or output, as the model declares it (I6)";
  let description = [{
    Its name, type and shape, and the order in which the host lays out its axes:
    `#npu.port<"image", float32, [1, 3, 8, 8], [0, 2, 3, 1]>`.
  }];
  let parameters = (ins "::mlir::StringAttr":$label,
                        Npu_EnumParameter<"HostType">:$hostType,
                        "::mlir::DenseI64ArrayAttr":$shape,
                        "::mlir::DenseI64ArrayAttr":$permutation);
  let assemblyFormat = "`<` $label `,` $hostType `,` $shape `,` $permutation `>`";
  let genVerifyDecl = 1;
  let builders = [AttrBuilder<(ins "const Port &":$port)>];
  let extraClassDeclaration = [{ Port getPort() const; }];
}

def Npu_FrozenAttr : Npu_Attr<"Frozen", "frozen"> {
  let summary = "An input that was replaced by its one value";
  let parameters = (ins "PortAttr":$port, "::mlir::DenseI8ArrayAttr":$bytes);
  let assemblyFormat = "`<` $port `,` $bytes `>`";
  let genVerifyDecl = 1;
  let builders = [AttrBuilder<(ins "const FrozenInput &":$input)>];
  let extraClassDeclaration = [{ FrozenInput getInput() const; }];
}

def Npu_ToleranceAttr : Npu_Attr<"Tolerance", "tolerance"> {
  let summary = "The harm of data beyond what an input or a layer holds";
  let description = [{
    The fields are those of `npu::Tolerance`.
  }];
  let parameters = (ins "::mlir::StringAttr":$label, "bool":$isInput,
                        "::mlir::FloatAttr":$low, "::mlir::FloatAttr":$high,
                        "::mlir::DenseFPElementsAttr":$harms,
                        "::mlir::FloatAttr":$leastLevel);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let builders = [AttrBuilder<(ins "const Tolerance &":$tolerance)>];
  let extraClassDeclaration = [{ Tolerance getTolerance() const; }];
}

def Npu_StateAttr : Npu_Attr<"State", "state"> {
  let summary = "The part that an argument or a result has in a state (I8)";
  let description = [{
    A result names the `input` that it goes back to.

    | role | an argument is | a result is |
    |---|---|---|
    | `carried` | the result of the run before, or zeros | the next run's argument |
    | `cache` | the tokens so far along its port's `axis`, and then padding | the tokens to append |
    | `mask` | 1 for each token of the cache and each new one, and 0 for padding | |
    | `positions` | the place of each new token | |
    | `lasting` | a region of DRAM, which `--npu-keep-states` makes of the others | that region |
  }];
  let parameters = (ins Npu_EnumParameter<"StateRole">:$role,
                        OptionalParameter<"::mlir::StringAttr">:$input,
                        DefaultValuedParameter<"unsigned", "0">:$axis);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Npu_CacheAttr : Npu_Attr<"Cache", "cache"> {
  let summary = "What one run does with a cache that grows";
  let description = "The fields are those of `npu::CacheUse`.";
  let parameters = (ins "int64_t":$tokens, "int64_t":$held, "int64_t":$capacity,
                        "::mlir::StringAttr":$mask, "::mlir::StringAttr":$positions);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Npu_DimAttr : Npu_Attr<"Dim", "dim"> {
  let summary = "One size of a free dimension";
  let parameters = (ins "::mlir::StringAttr":$label, "int64_t":$size);
  let assemblyFormat = "`` $label `=` $size";
}

def Npu_EntryAttr : Npu_Attr<"Entry", "entry"> {
  let summary = "An entry point (I8)";
  let description = [{
    Its sizes, and its use of a cache: `#npu.entry<["batch" = 4]>`.
  }];
  let parameters = (ins OptionalArrayRefParameter<"DimAttr">:$dims,
                        OptionalParameter<"CacheAttr">:$cache);
  let assemblyFormat = "`<` `[` (`]`) : ($dims^ `]`)? (`,` $cache^)? `>`";
  let builders = [AttrBuilder<(ins "const EntryPoint &":$entry)>];
  let extraClassDeclaration = [{ EntryPoint getEntry() const; }];
}

def Npu_VariantAttr : Npu_Attr<"Variant", "variant"> {
  let summary = "A tensor in one entry point";
  let description = [{
    Its shape there, and the attributes of its operator or its port that differ.
    A constant that differs is read through an `npu.reshape` that changes nothing,
    so that no pass folds it into another. That one's variants have its `value`.
  }];
  let parameters = (ins "::mlir::DenseI64ArrayAttr":$shape,
                        OptionalParameter<"::mlir::DictionaryAttr">:$changes);
  let assemblyFormat = "`<` $shape (`,` $changes^)? `>`";
}

def Npu_TargetAttr : Npu_Attr<"Target", "target"> {
  let summary = "The machine that a module is compiled for";
  let description = [{
    Its fields are the keys of a target file, and default to those of `edge`:
    `#npu.target<name = "board", lanes = 16, devices = 4, topology = ring>`.
  }];
  let parameters = (ins AttrOrTypeParameter<"::npu::Target", "", "const ::npu::Target &">:$value);
  let hasCustomAssemblyFormat = 1;
}

/// A decision of `--npu-plan`, which may be edited before `--npu-tile`.
class Npu_DecisionAttr<string name, string keyword> : Npu_Attr<name, keyword> {
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Npu_ProductPlanAttr : Npu_DecisionAttr<"ProductPlan", "product_plan"> {
  let summary = "The loops of a convolution or a matrix product";
  let description = [{
    A *channel group* is `lanes` output channels. The loops are, outermost first:

    | loop over | size |
    |---|---|
    | *slabs* of output channels | `slab_groups` channel groups |
    | data blocks (U3) | `rows` by `columns` positions |
    | *chunks*, which go on to the group's other operators together | `chunk_groups` channel groups |
    | *slices* of the input channels | `slice_channels`, or 0 for all that the slab reads |
    | channel groups, and then runs of weight blocks (U2) | set by the target |

    Where few output channels would leave lanes idle, `fold` neighbouring positions
    of a row count as one position with that many times the channels.

    Where the same lane of `sharers` neighbouring channel groups has equal codes in
    the second of two terms, that term runs once for them all. The loops then count
    them as one channel group.

    With `keep_weights`, a slab's weights stay in the weight buffer for all data
    blocks. Without it, each data block loads them again.
  }];
  let parameters = (ins "int64_t":$rows, "int64_t":$columns, "int64_t":$slab_groups,
                        "int64_t":$chunk_groups, "int64_t":$slice_channels,
                        "bool":$keep_weights, DefaultValuedParameter<"int64_t", "1">:$fold,
                        DefaultValuedParameter<"int64_t", "1">:$sharers);
}

def Npu_VectorPlanAttr : Npu_DecisionAttr<"VectorPlan", "vector_plan"> {
  let summary = "The tiles of a group that runs on the vector unit alone";
  let description = [{
    `tile` has a size for each axis of the result. A gather has one more: the rows
    of its source that are loaded at a time, which is 1 if it loads only the rows
    that it picks (I7). A reduction of ragged segments, or of
    rows too long for a tile, has only one: the elements read at a time.
  }];
  let parameters = (ins "::mlir::DenseI64ArrayAttr":$tile);
}

def Npu_ScratchAttr : Npu_DecisionAttr<"Scratch", "scratch"> {
  let summary = "The part of the neuron buffer in which a group holds its tiles";
  let description = [{
    The bytes from `begin` to `end` are handed out in *frames* of two sizes. An
    outer frame holds what several tiles share, such as a data block's input, and
    an inner frame holds the operands and results of one tile.
  }];
  let parameters = (ins "int64_t":$begin, "int64_t":$end, "int64_t":$outer_frame,
                        "int64_t":$inner_frame);
}

def Npu_PlacementAttr : Npu_DecisionAttr<"Placement", "placement"> {
  let summary = "Keeps a tensor in the neuron buffer, where it would else be in DRAM";
  let parameters = (ins "int64_t":$address);
}

def Npu_FixedType : TypeDef<Npu_Dialect, "Fixed"> {
  let mnemonic = "fixed";
  let summary = "Dynamic fixed point (N5)";
  let description = [{
    An integer and its point: `!npu.fixed<ui8, 4>` counts in sixteenths.
  }];
  let parameters = (ins "::mlir::IntegerType":$integer, "int":$point);
  let assemblyFormat = "`<` $integer `,` $point `>`";
  let genVerifyDecl = 1;
}

def Npu_FixedTermsType : TypeDef<Npu_Dialect, "FixedTerms"> {
  let mnemonic = "fixed_terms";
  let summary = "Constant weights for a multiplier cell (N11)";
  let description = [{
    The bits of a term, the number of terms, and the point:
    `!npu.fixed_terms<4, 2, 0>` is the sum of two signed 4-bit integers. One term
    of 8 bits is `!npu.fixed`.
  }];
  let parameters = (ins "unsigned":$bits, "unsigned":$terms, "int":$point);
  let assemblyFormat = "`<` $bits `,` $terms `,` $point `>`";
  let genVerifyDecl = 1;
}

def Npu_PowerType : TypeDef<Npu_Dialect, "Power"> {
  let mnemonic = "power";
  let summary = "A sum of power terms (N1, N7)";
  let description = [{
    The bits of a term, the point, the rounding of conversions to it, and a table
    for each term: `!npu.power<3, 0, nearest, [0, -1, -2, zero]>`.
  }];
  let parameters = (ins "unsigned":$bits, "int":$point,
                        Npu_EnumParameter<"Rounding">:$rounding,
                        ArrayRefParameter<"TableAttr">:$tables);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Npu_NotEmpty
    : CPred<"::llvm::cast<::mlir::ShapedType>($_self).getNumElements() > 0">;

class Npu_TensorOf<list<Type> elements, list<int> ranks = []>
    : RankedTensorOf<elements,
        !listconcat([HasStaticShapePred, Npu_NotEmpty],
                    !if(!empty(ranks), [], [HasAnyRankOfPred<ranks>])),
        !if(!empty(ranks), "", !interleave(ranks, "/") # "-D ") #
            "static, non-empty tensor">;

class Npu_Tensor<list<int> ranks = []>
    : Npu_TensorOf<[F32, I32, Npu_FixedType, Npu_PowerType], ranks>;
class Npu_RealTensor<list<int> ranks = []>
    : Npu_TensorOf<[F32, Npu_FixedType, Npu_PowerType], ranks>;
class Npu_WeightTensor<list<int> ranks>
    : Npu_TensorOf<[F32, Npu_FixedType, Npu_FixedTermsType, Npu_PowerType], ranks>;
class Npu_PlainTensor<list<int> ranks = []>
    : Npu_TensorOf<[F32, I32, Npu_FixedType], ranks>;

#endif
