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
    name each one's source layer in its `npu.layer`.

    The element type is the number format: `f32`, `i32` (booleans too, as 0 and
    1), `!npu.fixed` or `!npu.power`. An operator that computes reads any format
    and converts to that of its result, as the hardware does, so quantizing
    changes types and adds few operators. Data movement keeps the format, and
    does not take power data, whose packed runs must start on a byte.

    The module may carry `npu.target` (a target's YAML), `npu.frozen` (inputs
    that may have one value only), `npu.tolerances` (what saturation costs),
    `npu.float64` (the source computes in it) and `npu.timing_only`.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    void registerTypesAndAttributes();
  }];
}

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
class Npu_PlainTensor<list<int> ranks = []>
    : Npu_TensorOf<[F32, I32, Npu_FixedType], ranks>;

#endif
