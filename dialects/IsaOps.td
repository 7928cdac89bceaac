// The isa dialect: the machine's instructions, on buffers in named memories.
#ifndef ISA_OPS
#define ISA_OPS

include "NpuBase.td"
include "mlir/IR/Properties.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Isa_Dialect : Dialect {
  let name = "isa";
  let cppNamespace = "::npu::Isa";
  let summary = "The machine's instructions, on buffers in named memories";
  let description = [{
    An `isa.program` means what its instructions do one by one, in order (I1).
    There is one operator for each instruction, written as its operands and then
    the fields that differ from their defaults, by the instruction manual's names:

    ```mlir
    isa.vector a = %x[64] s8<4> strides [0, 0, 0, 1], b = f32 0.5,
               result = %y[0] f32 strides [0, 0, 0, 4], op = mul, extent3 = 16
    ```

    An operand is a buffer and an offset in it, or an immediate number. Formats
    are `f32`, `i32`, fixed point such as `s8<4>` and `u16<0>` with the point in
    brackets, `fixed<bits, terms, point>` for a multiplier's weights (N11), and
    `power<bits, code bits, terms, point, rounding, table register>`.
    Any instruction may name its `device`, and its `layer` by its place in the
    program's list.

    The verifier checks that each operand lies inside its buffer. An operator's
    memory effects name the buffers that it reads and writes, with one resource for
    each memory. The generic form lists an instruction's fields by name.

    `isa.unscheduled` on a program says that `--npu-allocate` chose addresses in it,
    and that `--npu-schedule` has yet to order it.
  }];
  let dependentDialects = ["::npu::NpuDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

def Isa_BufferType : TypeDef<Isa_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "An interval of one memory";
  let description = [{
    `!isa.buffer<neuron>`, or likewise `dram`, `weight`, `accumulator` or `table`.
  }];
  let parameters = (ins Npu_EnumParameter<"Memory">:$memory);
  let assemblyFormat = "`<` $memory `>`";
  let genVerifyDecl = 1;
}

def Isa_DramBuffer : Type<
    CPred<"$_self == ::npu::Isa::BufferType::get($_self.getContext(), ::npu::Memory::Dram)">,
    "a buffer in dram", "::npu::Isa::BufferType">,
    BuildableType<"$_builder.getType<::npu::Isa::BufferType>(::npu::Memory::Dram)">;

def Isa_Dram : Resource<"::npu::Isa::MemoryResource<::npu::Memory::Dram>">;
def Isa_Outside : Resource<"::npu::Isa::OutsideResource">;
defvar Isa_WrittenByHost = Arg<Isa_DramBuffer, "", [MemWrite<Isa_Dram>]>;
defvar Isa_ReadByHost = Arg<Isa_DramBuffer, "", [MemRead<Isa_Dram>]>;

def Isa_LayerAttr : AttrDef<Isa_Dialect, "Layer"> {
  let mnemonic = "layer";
  let summary = "A layer of the source model, for statistics";
  let parameters = (ins "::mlir::StringAttr":$label, "int64_t":$macs,
                        "::mlir::FloatAttr":$passes, "int64_t":$weightBytes);
  let assemblyFormat = [{
    `<` $label `macs` $macs `passes` $passes `weight_bytes` $weightBytes `>`
  }];
  let builders = [AttrBuilder<(ins "const Layer &":$layer)>];
  let extraClassDeclaration = [{ Layer getLayer() const; }];
}

def Isa_InstructionOpInterface : OpInterface<"InstructionOpInterface"> {
  let cppNamespace = "::npu::Isa";
  let description = [{
    An instruction. The operator has one buffer for each of the instruction's
    operands that is in a memory, and that operand's address is an offset in it.
  }];
  let methods = [
    InterfaceMethod<"", "const ::npu::Instruction &", "getInstruction">,
  ];
  let verify = [{ return ::npu::Isa::verifyInstruction($_op); }];
}

def Isa_InstructionProp : Property<"::npu::Instruction"> {
  let interfaceType = "const ::npu::Instruction &";
  let convertToAttribute = "return ::npu::Isa::convertToAttribute($_ctxt, $_storage);";
  let convertFromAttribute = "return ::npu::Isa::convertFromAttribute($_storage, $_attr, $_diag);";
  let readFromMlirBytecode = [{
    ::mlir::Attribute attr;
    if (::mlir::failed($_reader.readAttribute(attr)) ||
        ::mlir::failed(convertFromAttribute($_storage, attr, [&] { return $_reader.emitError(); })))
      return ::mlir::failure();
  }];
  let writeToMlirBytecode = writeMlirBytecodeWithConvertToAttribute;
  let hashProperty = "::npu::Isa::hashOf($_storage)";
}

def Isa_Count : ConfinedAttr<I64Attr, [IntNonNegative]>;

def Isa_ProgramOp : Op<Isa_Dialect, "program",
    [Npu_Planned, IsolatedFromAbove, NoTerminator, SingleBlock, NoRegionArguments]> {
  let summary = "Buffers, ports and instructions for the module's target";
  let arguments = (ins OptionalAttr<TypedArrayAttrBase<Isa_LayerAttr, "layers">>:$layers);
  let regions = (region SizedRegion<1>:$body_region);
  let assemblyFormat = "$body_region (`layers` $layers^)? attr-dict";
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins), [{ $_state.addRegion()->emplaceBlock(); }]>];
  let extraClassDeclaration = [{ void setLayerList(::llvm::ArrayRef<Layer> layers); }];
}

class Isa_Op<string mnemonic, list<Trait> traits = []>
    : Op<Isa_Dialect, mnemonic, !listconcat([HasParent<"ProgramOp">], traits)>;

def Isa_BufferOp : Isa_Op<"buffer"> {
  let summary = "So many bytes of a memory, or rows of accumulators";
  let description = [{
    It is virtual until it has an address, and may until then name the interval
    that it must lie `within`. It lives from its first use to its last.
    Buffers that have addresses may overlap.
  }];
  let arguments = (ins Isa_Count:$size, OptionalAttr<Isa_Count>:$address,
                       OptionalAttr<ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>>:$within,
                       DefaultValuedAttr<Isa_Count, "0">:$device);
  let results = (outs Res<Isa_BufferType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    custom<Memory>(type($result)) $size (`at` $address^)? (`within` $within^)?
    (`on` $device^)? attr-dict
  }];
  let builders = [OpBuilder<(ins "Memory":$memory, "int64_t":$size, "int64_t":$device,
                                 "std::optional<int64_t>":$address), [{
    build($_builder, $_state, BufferType::get($_builder.getContext(), memory), size,
          address ? $_builder.getI64IntegerAttr(*address) : nullptr, nullptr, device);
  }]>];
  let extraClassDeclaration = [{
    Memory getMemory() { return getType().getMemory(); }
    int64_t getLength() { return static_cast<int64_t>(getSize()); }
    /// The address, or 0 while it is virtual.
    int64_t getStart() { return static_cast<int64_t>(getAddress().value_or(0)); }
  }];
  let hasVerifier = 1;
}

def Isa_DataOp : Isa_Op<"data"> {
  let summary = "Bytes that are in a DRAM buffer before the program starts";
  let arguments = (ins Isa_WrittenByHost:$buffer, Isa_Count:$offset, ElementsAttr:$value);
  let assemblyFormat = "$buffer `[` $offset `]` `=` $value attr-dict";
  let builders = [OpBuilder<(ins "::mlir::Value":$buffer, "int64_t":$offset,
                                 "::llvm::ArrayRef<uint8_t>":$bytes)>];
  let extraClassDeclaration = [{ std::vector<uint8_t> getBytes(); }];
  let hasVerifier = 1;
}

class Isa_PortOp<string mnemonic, Arg buffer, list<Trait> traits = []>
    : Isa_Op<mnemonic, traits> {
  let description = "The tensor lies in DRAM, each run along its last axis packed.";
  let arguments = (ins buffer:$buffer, Isa_Count:$offset, Npu_PortAttr:$port,
                       TypeAttrOf<Npu_Tensor<>>:$tensor);
  let assemblyFormat = "$buffer `[` $offset `]` $port attr-dict `:` $tensor";
  let extraClassDeclaration = [{ Binding getBinding(); }];
  let hasVerifier = 1;
}

def Isa_HostWriteOp : Isa_PortOp<"host_write", Isa_WrittenByHost> {
  let summary = "Where the host puts an input (I6)";
}

def Isa_HostReadOp
    : Isa_PortOp<"host_read", Isa_ReadByHost, [MemoryEffects<[MemWrite<Isa_Outside>]>]> {
  let summary = "Where the host finds an output (I6)";
}

def Isa_HostCheckOp : Isa_Op<"host_check", [MemoryEffects<[MemWrite<Isa_Outside>]>]> {
  let summary = "An int32 that the host finds to be 0 only if the run went wrong";
  let arguments = (ins Isa_ReadByHost:$buffer, Isa_Count:$offset, StrAttr:$message);
  let assemblyFormat = "$buffer `[` $offset `]` $message attr-dict";
  let extraClassDeclaration = [{ Check getCheck(); }];
  let hasVerifier = 1;
}

def Isa_LastingOp : Isa_Op<"lasting", [MemoryEffects<[MemWrite<Isa_Outside>]>]> {
  let summary = "Bytes of DRAM that keep their values from run to run (I8)";
  let arguments = (ins Isa_WrittenByHost:$buffer, Isa_Count:$offset, Isa_Count:$bytes,
                       StrAttr:$label);
  let assemblyFormat = "$buffer `[` $offset `]` `bytes` $bytes `named` $label attr-dict";
  let extraClassDeclaration = [{ LastingRegion getLastingRegion(); }];
  let hasVerifier = 1;
}

class Isa_InstructionOp<string body, string text, string mnemonic = !tolower(body)>
    : Isa_Op<mnemonic, [Isa_InstructionOpInterface,
                        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = text;
  let arguments = (ins Variadic<Isa_BufferType>:$buffers, Isa_InstructionProp:$instruction);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = "using Body = ::npu::" # body # ";";
  let extraClassDefinition = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &state) {
      Instruction &instruction = state.getOrAddProperties<Properties>().instruction;
      instruction.body = Body();
      return parseInstruction(parser, state, instruction);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      printInstruction(printer, *this, getInstruction());
    }
    void $cppClass::getEffects(Effects &effects) { getInstructionEffects(*this, effects); }
  }];
}

def Isa_LoadOp : Isa_InstructionOp<"Load", "Copies a box into a buffer (I4)">;
def Isa_StoreOp : Isa_InstructionOp<"Store", "Copies a box to DRAM (I4)">;
def Isa_MatrixOp : Isa_InstructionOp<"Matrix", "Weight blocks over a data block (U1 to U4)">;
def Isa_OutputOp : Isa_InstructionOp<"Output", "Drains accumulators (U5)">;
def Isa_VectorOp : Isa_InstructionOp<"Vector", "One operation on each element (U6)">;
def Isa_PoolOp : Isa_InstructionOp<"Pool", "Pools windows (U6)">;
def Isa_ReduceOp : Isa_InstructionOp<"Reduce", "Reduces segments (U7, U8)">;
def Isa_GatherOp : Isa_InstructionOp<"Gather", "Picks rows by index (U6)">;
def Isa_SendOp : Isa_InstructionOp<"Send", "Sends to another device (I5)">;
def Isa_ReceiveOp : Isa_InstructionOp<"Receive", "Waits for a message (I5)">;
def Isa_LoadRowsOp : Isa_InstructionOp<"LoadRows", "Loads rows by index (I7)", "load_rows">;
def Isa_StoreRowsOp : Isa_InstructionOp<"StoreRows", "Stores rows by index (I7)", "store_rows">;

#endif
