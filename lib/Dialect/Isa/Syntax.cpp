// The assembly syntax of instructions, driven by the table.
#include "Describe.h"
#include "npu/Dialect/Isa/Isa.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace npu;
using namespace npu::Isa;

static void printFormat(OpAsmPrinter &printer, const OperandFormat &format) {
  if (format.isWeightsOnly())
    printer << "fixed<" << format.bits << ", " << format.terms << ", "
            << format.point << '>';
  else if (format.kind == FormatKind::Fixed)
    printer << (format.isSigned ? 's' : 'u') << format.bits << '<'
            << format.point << '>';
  else if (format.isPower())
    printer << "power<" << format.bits << ", " << format.codeBits << ", "
            << format.terms << ", " << format.point << ", "
            << nameOf(format.rounding) << ", " << format.table << '>';
  else
    printer << nameOf(format.kind);
}

template <typename T>
static void printValue(OpAsmPrinter &printer, T value) {
  if constexpr (NamedEnum<T>)
    printer << nameOf(value);
  else if constexpr (std::is_same_v<T, float>)
    printer.printFloat(APFloat(value));
  else
    printer << value;
}

template <typename T>
static ParseResult parseValue(OpAsmParser &parser, T &value) {
  if constexpr (NamedEnum<T>) {
    FailureOr<T> parsed = parseKeywordAs<T>(parser);
    if (succeeded(parsed))
      value = *parsed;
    return failure(failed(parsed));
  } else if constexpr (std::is_same_v<T, float>) {
    APFloat parsed(0.0F);
    ParseResult result = parser.parseFloat(APFloat::IEEEsingle(), parsed);
    bool inexact = false;
    parsed.convert(APFloat::IEEEsingle(), APFloat::rmNearestTiesToEven,
                   &inexact);
    value = parsed.convertToFloat();
    return result;
  } else {
    return parser.parseInteger(value);
  }
}

static ParseResult parseFormat(OpAsmParser &parser, OperandFormat &format) {
  SMLoc location = parser.getCurrentLocation();
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return failure();
  auto parseParameters = [&](auto &first, auto &...others) {
    return failure(
        parser.parseLess() || parseValue(parser, first) ||
        (... || (parser.parseComma() || parseValue(parser, others))) ||
        parser.parseGreater());
  };
  if (llvm::is_contained({"s8", "u8", "s16", "u16"}, keyword)) {
    format = OperandFormat::of(
        Format::fixed(keyword.back() == '8' ? 8 : 16, keyword[0] == 's', 0));
    return parseParameters(format.point);
  }
  std::optional<FormatKind> kind = parseEnum<FormatKind>(keyword);
  if (!kind)
    return parser.emitError(location)
           << "expected f32, i32, s8, u8, s16, u16, fixed or power, got "
           << keyword;
  format.kind = *kind;
  if (kind == FormatKind::Fixed)
    return parseParameters(format.bits, format.terms, format.point);
  if (!format.isPower())
    return success();
  return parseParameters(format.bits, format.codeBits, format.terms,
                         format.point, format.rounding, format.table);
}

static void printImmediate(OpAsmPrinter &printer, const Operand &operand) {
  auto word = static_cast<Word>(operand.address);
  printer << nameOf(operand.format.kind) << ' ';
  if (operand.format.kind == FormatKind::Float32)
    printValue(printer, llvm::bit_cast<float>(word));
  else
    printValue(printer, static_cast<int32_t>(word));
}

template <typename T>
static ParseResult parseImmediate(OpAsmParser &parser, Operand &operand) {
  T value = 0;
  ParseResult result = parseValue(parser, value);
  operand.memory = Memory::Immediate;
  operand.address = llvm::bit_cast<Word>(value);
  return result;
}

static void printOperand(OpAsmPrinter &printer, const Operand &operand,
                         OperandLayout layout, Value buffer) {
  printer << buffer << '[' << operand.address << ']';
  if (layout.hasFormat)
    printFormat(printer << ' ', operand.format);
  ArrayRef<int64_t> strides =
      ArrayRef(operand.strides).take_front(layout.strides);
  if (llvm::any_of(strides, [](int64_t stride) { return stride != 0; })) {
    printer << " strides [";
    llvm::interleaveComma(strides, printer);
    printer << ']';
  }
}

static ParseResult parseStrides(OpAsmParser &parser, Operand &operand,
                                OperandLayout layout) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<int64_t> strides;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseInteger(strides.emplace_back());
      }))
    return failure();
  if (strides.size() != layout.strides)
    return parser.emitError(location) << "expected " << layout.strides
                                      << " strides, got " << strides.size();
  llvm::copy(strides, operand.strides.begin());
  return success();
}

/// An operand is written without its buffer's type, and the parser resolves a
/// name only if it is told the type. So this tries each memory, with the errors
/// about the wrong ones silenced.
static Value resolveBuffer(OpAsmParser &parser,
                           const OpAsmParser::UnresolvedOperand &name) {
  ScopedDiagnosticHandler silence(parser.getContext(), [](Diagnostic &) {});
  SmallVector<Value, 1> values;
  for (Memory memory : {Memory::Neuron, Memory::Weight, Memory::Dram,
                        Memory::Accumulator, Memory::Table})
    if (succeeded(parser.resolveOperand(
            name, BufferType::get(parser.getContext(), memory), values)))
      return values.front();
  return nullptr;
}

static ParseResult parseOperand(OpAsmParser &parser, Operand &operand,
                                OperandLayout layout, Value &buffer) {
  if (succeeded(parser.parseOptionalKeyword("f32")))
    return parseImmediate<float>(parser, operand);
  if (succeeded(parser.parseOptionalKeyword("i32"))) {
    operand.format.kind = FormatKind::Int32;
    return parseImmediate<int32_t>(parser, operand);
  }
  OpAsmParser::UnresolvedOperand name;
  if (parser.parseOperand(name) || parser.parseLSquare() ||
      parser.parseInteger(operand.address) || parser.parseRSquare() ||
      (layout.hasFormat && parseFormat(parser, operand.format)))
    return failure();
  buffer = resolveBuffer(parser, name);
  auto definition = buffer ? buffer.getDefiningOp<BufferOp>() : nullptr;
  if (!definition)
    return parser.emitError(name.location, "expected an earlier isa.buffer");
  operand.memory = definition.getMemory();
  if (failed(parser.parseOptionalKeyword("strides")))
    return success();
  return parseStrides(parser, operand, layout);
}

/// The bits of each field, to tell which differ from their defaults.
static SmallVector<uint64_t, 32> fieldBits(const Instruction &instruction) {
  SmallVector<uint64_t, 32> bits;
  describe(
      instruction,
      [&](StringRef, const auto &member) {
        std::memcpy(&bits.emplace_back(0), &member, sizeof(member));
      },
      ignore);
  return bits;
}

void Isa::printInstruction(OpAsmPrinter &printer, Operation *op,
                           const Instruction &instruction) {
  llvm::ListSeparator comma(",");
  auto printName = [&](StringRef name) {
    printer << StringRef(comma) << ' ' << name << " = ";
  };
  unsigned buffers = 0;
  describe(instruction, ignore,
           [&](StringRef name, const Operand &operand, OperandLayout layout) {
             if (operand.memory == Memory::None)
               return;
             printName(name);
             if (operand.isInMemory())
               printOperand(printer, operand, layout,
                            op->getOperand(buffers++));
             else
               printImmediate(printer, operand);
           });

  auto defaults = fieldBits(std::visit(
      []<typename Body>(const Body &) { return Instruction{Body()}; },
      instruction.body));
  auto actual = fieldBits(instruction);
  unsigned index = 0;
  describe(
      instruction,
      [&](StringRef name, auto member) {
        if (actual[index] != defaults[index]) {
          printName(name);
          printValue(printer, member);
        }
        ++index;
      },
      ignore);
  printer.printOptionalAttrDict(op->getAttrs());
}

ParseResult Isa::parseInstruction(OpAsmParser &parser, OperationState &state,
                                  Instruction &instruction) {
  llvm::SmallDenseMap<Operand *, Value> buffers;
  llvm::SmallDenseSet<StringRef, 32> seen;
  auto parseEntry = [&]() -> ParseResult {
    SMLoc location = parser.getCurrentLocation();
    StringRef key;
    if (parser.parseKeyword(&key) || parser.parseEqual())
      return failure();
    if (!seen.insert(key).second)
      return parser.emitError(location) << key << " is given twice";
    OptionalParseResult result;
    describe(
        instruction,
        [&](StringRef name, auto &member) {
          if (name == key)
            result = parseValue(parser, member);
        },
        [&](StringRef name, Operand &operand, OperandLayout layout) {
          if (name == key)
            result = parseOperand(parser, operand, layout, buffers[&operand]);
        });
    if (!result.has_value())
      return parser.emitError(location) << "has no field " << key;
    return *result;
  };
  if (parser.parseCommaSeparatedList(parseEntry))
    return failure();
  for (Operand *operand : operandsInMemory(instruction))
    state.addOperands(buffers[operand]);
  return parser.parseOptionalAttrDict(state.attributes);
}
