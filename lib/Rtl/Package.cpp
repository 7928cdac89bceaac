// Generates `npu_pkg` from a target and the table of instructions.
#include "npu/Machine/Datapath.h"
#include "npu/Machine/Layouts.h"
#include "npu/Rtl/Sources.h"
#include "npu/Support/Arithmetic.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace npu;
using llvm::ArrayRef;
using llvm::formatv;
using llvm::raw_ostream;
using llvm::StringRef;

/// The longest AXI burst. It is short, so that the bus is given out late.
static int64_t burstBytesOf(const Target &target) {
  constexpr int64_t usualWords = 16, mostWords = 256, page = 4096;
  int64_t word = busWordBytes(target);
  return std::min({roundUp(roundUp(usualWords * word, target.dramBurst), word),
                   mostWords * word, page});
}

/// Enough to keep the bus busy with the shortest bursts.
static int64_t outstandingBurstsOf(const Target &target) {
  constexpr int64_t inPipelines = 16, most = 4096;
  int64_t bytes = std::max(target.dramBurst, busWordBytes(target));
  return std::min(
      ceilDiv(target.dramLatency * target.dramBytesPerCycle, bytes) +
          inPipelines,
      most);
}

static void writeSizes(const Target &target, raw_ostream &out) {
  const std::pair<const char *, int64_t> sizes[] = {
      {"Units", target.units},
      {"Lanes", target.lanes},
      {"ExponentSpan", target.exponentSpan},
      {"NeuronBuffer", target.neuronBuffer},
      {"WeightBuffer", target.weightBuffer},
      {"AccumulatorRows", target.accumulatorRows},
      {"AccumulatorBits", target.accumulatorBits},
      {"VectorLanes", target.vectorLanes},
      {"Stages", target.stages},
      {"DramBurst", target.dramBurst},
      {"QueueDepth", target.queueDepth},
      {"InstructionCache", target.instructionCache},
      {"BusBytes", busWordBytes(target)},
      {"BurstBytes", burstBytesOf(target)},
      {"OutstandingBursts", outstandingBurstsOf(target)},
      {"RowBytes", rowBytesOf(target)},
      {"WeightPorts", weightPortsOf(target)},
      {"Banks", bufferBanks},
      {"AccumulatorBanks", accumulatorBanks},
      {"FloatStages", floatStages},
      {"EncoderStages", encoderStages},
      {"ReducerCycles", reducerCycles},
      {"ConverterCodes", converterCodes},
      {"MatrixCodes", matrixCodes},
      {"TableRegisters", tableRegisters},
      {"TableRegisterBytes", tableRegisterBytes},
      {"FunctionRegisters", functionRegisters},
      {"TableBytes", tableMemoryBytes},
      {"Segments", PiecewiseLinear::segments},
      {"MostPoint", PiecewiseLinear::mostPoint},
      {"ExtentBits", extentBits},
      {"DramAddressBits", dramAddressBits},
      {"InstructionAlignment", instructionAlignment},
      {"Opcodes", opcodeCount}};
  for (auto [name, value] : sizes)
    out << formatv("  localparam int {0} = {1};\n", name, value);
}

static std::string enumerator(StringRef type, StringRef value) {
  return type.upper() + "_" + value.upper();
}

static void writeEnumeration(StringRef type, unsigned bits,
                             ArrayRef<StringRef> values, raw_ostream &out) {
  out << formatv("\n  typedef enum logic [{0}:0] {{\n    ", bits - 1);
  llvm::interleave(
      values, out, [&](StringRef value) { out << enumerator(type, value); },
      ",\n    ");
  out << "\n  } " << type << "_t;\n";
}

template <NamedEnum E>
static void writeChoice(StringRef name, E value, raw_ostream &out) {
  InstructionTable table;
  std::string type = table.addEnumeration<E>();
  writeEnumeration(type, 2, table.enumerations[type], out);
  out << formatv("  localparam {0}_t {1} = {2};\n", type, name,
                 enumerator(type, nameOf(value)));
}

/// A field's own name, where SystemVerilog has not reserved it.
static StringRef memberName(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Case("signed", "is_signed")
      .Case("table", "table_register")
      .Case("function", "function_register")
      .Default(name);
}

static std::string typeOf(const PlacedField &field) {
  if (field.type == "flag")
    return "logic";
  if (field.type == "signed")
    return formatv("logic signed [{0}:0]", field.bits - 1);
  if (field.type == "unsigned" || field.type == "float32")
    return formatv("logic [{0}:0]", field.bits - 1);
  return field.type + "_t";
}

/// A packed struct lists its highest bits first.
static void writeStruct(StringRef name, ArrayRef<std::string> members,
                        raw_ostream &out) {
  out << "  typedef struct packed {\n";
  for (const std::string &member : llvm::reverse(members))
    out << "    " << member << ";\n";
  out << "  } " << name << "_t;\n";
}

/// The fields of a format, if `fields` start with them.
static ArrayRef<PlacedField> formatAt(ArrayRef<PlacedField> fields) {
  if (fields[0].type != "format_kind")
    return {};
  size_t count = 0;
  auto tally = [&](const Field &, auto &) { ++count; };
  OperandFormat format;
  FieldFlattener<decltype(tally)>{tally}.format("", format);
  return fields.take_front(count);
}

/// An operand's format becomes one member, and `stride0`, `stride1`... an
/// array.
static std::vector<std::string> membersOf(ArrayRef<PlacedField> fields) {
  std::vector<std::string> members = {"opcode_t opcode"};
  auto stem = [](const Field &field) {
    return StringRef(field.name).rtrim("0123");
  };
  while (!fields.empty()) {
    const PlacedField &first = fields[0];
    std::string prefix = first.operand ? first.operand + std::string("_") : "";
    size_t count = 1;
    if (ArrayRef<PlacedField> format = formatAt(fields); !format.empty()) {
      count = format.size();
      members.push_back("format_t " + prefix + "format");
    } else if (stem(first) != first.name) {
      count = fields
                  .take_while([&](const Field &field) {
                    return stem(field) == stem(first);
                  })
                  .size();
      members.push_back(formatv("logic [{0}:0][{1}:0] {2}{3}", count - 1,
                                first.bits - 1, prefix, stem(first)));
    } else {
      members.push_back(
          formatv("{0} {1}{2}", typeOf(first), prefix, memberName(first.name)));
    }
    fields = fields.drop_front(count);
  }
  return members;
}

static void writeTypes(const InstructionTable &table, raw_ostream &out) {
  std::map<std::string, unsigned> widths;
  std::vector<StringRef> mnemonics;
  ArrayRef<PlacedField> format;
  int64_t mostBytes = 0;
  for (const InstructionLayout &layout : table.layouts) {
    mnemonics.push_back(layout.mnemonic);
    mostBytes = std::max(mostBytes, layout.bytes);
    for (ArrayRef rest = layout.fields; !rest.empty(); rest.consume_front()) {
      widths[rest[0].type] = rest[0].bits;
      format = format.empty() ? formatAt(rest) : format;
    }
  }
  writeEnumeration("opcode", opcodeBits, mnemonics, out);
  for (const auto &[type, values] : table.enumerations)
    writeEnumeration(type, widths[type], values, out);

  std::vector<std::string> members;
  for (const PlacedField &field : format)
    members.push_back(typeOf(field) + " " + memberName(field.name).str());
  out << "\n";
  writeStruct("format", members, out);
  out << formatv("\n  // Any word. A cast to an instruction's type keeps the "
                 "low bits.\n  typedef logic [{0}:0] instruction_t;\n",
                 8 * mostBytes - 1);
  for (const InstructionLayout &layout : table.layouts) {
    out << "\n  // " << layout.summary << "\n";
    writeStruct(layout.mnemonic, membersOf(layout.fields), out);
  }
}

static void writeFunctions(const InstructionTable &table, raw_ostream &out) {
  out << "\n  function automatic int bytes_of(opcode_t opcode);\n"
         "    case (opcode)\n";
  for (const InstructionLayout &layout : table.layouts)
    out << formatv("      {0}: return {1};\n",
                   enumerator("opcode", layout.mnemonic), layout.bytes);
  out << "      default: return InstructionAlignment;\n"
         "    endcase\n  endfunction\n"
         "\n  function automatic int laps_of(vector_op_t op, logic is_integer);"
         "\n    case (op)\n";
  for (auto [code, name] : llvm::enumerate(enumNames(VectorOp{})))
    if (auto op = static_cast<VectorOp>(code); lapsOf(op) > 1)
      out << formatv("      {0}: return is_integer ? {1} : {2};\n",
                     enumerator("vector_op", name), lapsOf(op, true),
                     lapsOf(op));
  out << "      default: return 1;\n    endcase\n  endfunction\n";
}

void rtl::writePackage(const Target &target, raw_ostream &out) {
  out << "// The sizes of one target, and the encodings of the instructions.\n"
         "// Generated by `npu-describe rtl`.\n"
         "package npu_pkg;\n";
  writeSizes(target, out);
  writeChoice("Cell", target.cell, out);
  writeChoice("PowerOperand", target.powerOperand, out);
  writeChoice("Accumulation", target.accumulation, out);
  writeChoice("Dependency", target.dependency, out);
  InstructionTable table = InstructionTable::read();
  writeTypes(table, out);
  writeFunctions(table, out);
  out << "endpackage\n";
}
