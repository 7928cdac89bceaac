#include "RandomProgram.h"

#include "npu/Machine/Dependencies.h"

using namespace npu;
using test::ProgramGenerator;

/// Mostly dense, and otherwise with gaps or broadcast.
Operand ProgramGenerator::runs(Memory memory, OperandFormat format,
                               llvm::ArrayRef<int64_t> outer, int64_t length) {
  Operand operand{memory, random.between(0, bufferBytes / 8), format};
  if (random.oneIn(2))
    operand.address &= -4;
  int64_t span = format.bytesFor(length);
  for (size_t axis = outer.size(); axis-- > 0;) {
    operand.strides[axis] =
        random.oneIn(12) ? 0 : span + (random.oneIn(3) ? size(4, 30) : 0);
    span = std::max(span, operand.strides[axis] * outer[axis]);
  }
  return operand;
}

Operand ProgramGenerator::box(Memory memory, OperandFormat format,
                              const Extents &extents) {
  if (format.isPower())
    return runs(memory, format, llvm::ArrayRef(extents).drop_back(),
                extents[3]);
  int64_t inner = random.oneIn(4) ? random.between(0, 2) : 3;
  Extents order = extents;
  std::swap(order[inner], order[3]);
  Operand operand = runs(memory, format, order, 1);
  std::swap(operand.strides[inner], operand.strides[3]);
  return operand;
}

WindowAxis ProgramGenerator::axis() {
  WindowAxis axis{1, size(4, 7), size(3, 5), size(1, 4), size(1, 3)};
  axis.input =
      (axis.output - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
  if (random.oneIn(2)) {
    axis.pad = random.between(0, 3);
    axis.input = std::max<int64_t>(axis.input - random.between(0, 4), 0);
  }
  return axis;
}

Transfer ProgramGenerator::transfer(Memory from, Memory to) {
  Transfer transfer{extents(), {}, {}};
  transfer.source = box(from, format(), transfer.extents);
  transfer.result = box(to, random.oneIn(3) ? format() : transfer.source.format,
                        transfer.extents);
  return transfer;
}

Matrix ProgramGenerator::matrix() {
  Matrix m;
  m.window = {axis(), axis()};
  m.depthwise = random.oneIn(4);
  m.channels = m.depthwise ? 1 : random.pick({size(5, 40), 8 * size(2, 9)});
  m.lanes = random.oneIn(2) ? target.lanes : random.between(1, target.lanes);
  int64_t filter = m.window.taps() * m.channels;
  m.first = random.oneIn(2) ? 0 : random.between(0, filter - 1);
  m.depth = random.oneIn(2) ? filter - m.first : size(20, filter - m.first);
  m.accumulate = random.oneIn(2);
  m.skip = random.oneIn(3) ? random.between(0, INT64_MAX - 1) * 3ULL : 0;
  auto quantized = [&](bool isPower) {
    return OperandFormat::of(
        isPower && !target.hasMultipliers() ? random.power(1) : random.fixed(),
        random.between(0, tableRegisters - 1));
  };
  m.input = runs(Memory::Neuron, quantized(random.oneIn(3)),
                 {m.window.y.input, m.window.x.input},
                 m.depthwise ? m.lanes : m.channels);
  m.weights =
      runs(Memory::Weight,
           target.hasMultipliers() && !random.oneIn(4)
               ? OperandFormat::of(random.fixedTerms(random.pick({4, 4, 8})))
               : quantized(!random.oneIn(4)),
           m.lanes, m.depth);
  m.sideBySide = m.skip == 0 &&
                 m.depth * m.weights.format.terms <= target.units &&
                 !random.oneIn(4);
  if (!m.input.format.isPower() && random.oneIn(2))
    m.padding = random.between(0, (1 << m.input.format.bits) - 1);
  m.accumulators = {Memory::Accumulator, random.between(0, 9)};
  return m;
}

Output ProgramGenerator::output() {
  Output o;
  o.height = size(3, 7);
  o.width = size(3, 7);
  o.lanes = random.oneIn(2) ? target.lanes : random.between(1, target.lanes);
  o.clamp = clamp();
  o.accumulators = {Memory::Accumulator, random.between(0, 9)};
  o.extraSets = size(1, 4) - 1;
  o.setPitch = random.between(0, 20);
  o.function = function();
  o.scales = runs(Memory::Weight, {}, {}, 1);
  o.result = runs(Memory::Neuron, format(), {o.height, o.width}, o.lanes);
  return o;
}

Vector ProgramGenerator::vector() {
  Vector v;
  v.op = random.pick<VectorOp>();
  v.extents = extents();
  v.clamp = clamp();
  v.function = function();
  bool isInteger = isIntegerOnly(v.op) || random.oneIn(6);
  std::array inputs = {&v.a, &v.b, &v.c};
  for (Operand *input : llvm::ArrayRef(inputs).take_front(arity(v.op))) {
    *input =
        box(buffer(), isInteger ? OperandFormat::of(Format::int32()) : format(),
            v.extents);
    if (random.oneIn(8))
      *input = {Memory::Immediate, random.between(0, UINT32_MAX),
                input->format};
  }
  v.result = random.oneIn(5) ? v.a : box(buffer(), format(), v.extents);
  return v;
}

Pool ProgramGenerator::pool() {
  Pool p;
  p.kind = random.pick<ReduceKind>();
  p.window = {axis(), axis()};
  p.channels = size(6, 40);
  p.scale = random.real(-1, 1);
  p.clamp = clamp();
  auto [y, x] = p.window;
  p.input = runs(buffer(), format(), {y.input, x.input}, p.channels);
  p.result = runs(buffer(), random.oneIn(2) ? p.input.format : format(),
                  {y.output, x.output}, p.channels);
  return p;
}

Reduce ProgramGenerator::reduce() {
  Reduce r;
  r.kind = random.pick<ReduceKind>();
  r.count = size(60, 900);
  r.results = size(9, 300);
  r.firstLane = random.between(0, target.vectorLanes - 1);
  r.period = size(9, 200) - 1;
  if (random.oneIn(2)) {
    r.results = r.period > 0 ? size(4, 9) : 1;
    r.count = r.period > 0 ? r.period * r.results : size(60, 2000);
  }
  r.input = runs(buffer(), format(), {}, r.count);
  r.result = runs(buffer(), format(), {}, r.results);
  if (random.oneIn(3))
    r.ends = runs(buffer(), {}, {}, 1);
  if (random.oneIn(2))
    r.carry = runs(buffer(), format(), {}, 1);
  return r;
}

IndexedRows ProgramGenerator::rows(Memory from, Memory to) {
  IndexedRows r{size(2, 3),  size(9, 30), size(5, 40), size(1, 3) - 1,
                size(9, 20), {},          {},          {}};
  int64_t most = std::max(r.rows, r.count);
  r.source = runs(from, format(), {r.outer, most}, r.inner);
  r.indices = runs(buffer(), {}, {}, 1);
  r.result = runs(to, r.source.format, {r.outer, most}, r.inner);
  return r;
}

InstructionBody ProgramGenerator::instruction() {
  switch (random.between(0, 13)) {
  case 0:
    return Load{transfer(random.pick({Memory::Dram, buffer()}), buffer())};
  case 1:
    return Store{transfer(buffer(), Memory::Dram)};
  case 2:
    return output();
  case 3:
    return pool();
  case 4:
    return reduce();
  case 5:
    return Gather{rows(buffer(), buffer())};
  case 8:
    return LoadRows{rows(Memory::Dram, buffer())};
  case 9:
    return StoreRows{rows(buffer(), Memory::Dram)};
  case 6:
  case 7:
    return vector();
  default:
    return matrix();
  }
}

/// Contents for both buffers, tables from narrow to absurdly wide, and
/// functions.
Segment ProgramGenerator::noise() {
  std::vector<uint8_t> bytes;
  while (std::ssize(bytes) < 2 * bufferBytes) {
    auto word = random.pick<int64_t>({random.between(0, UINT32_MAX),
                                      random.between(0, 9),
                                      encodeFloat(random.real(-2, 2))});
    for (int byte = 0; byte < 4; ++byte)
      bytes.push_back(word >> (8 * byte));
  }
  for (int spread : {1, 3, 3, 3, 5, 9, 30, 127})
    llvm::append_range(bytes, random.table(9, spread).exponents);
  for (int64_t n = 0; n < functionRegisters; ++n) {
    PiecewiseLinear function{
        static_cast<int16_t>(random.pick<int64_t>(
            {random.between(-9, 4), random.between(0, UINT16_MAX)})),
        static_cast<int16_t>(random.between(-60, 0))};
    for (float &number :
         llvm::concat<float>(function.slopes, function.intercepts))
      number = random.real(-2, 2);
    llvm::append_range(
        bytes, llvm::bit_cast<std::array<uint8_t, sizeof(function)>>(function));
  }
  return {0, 0, bytes};
}

Transfer test::copyOf(int64_t bytes, Memory from, int64_t source, Memory to,
                      int64_t destination) {
  OperandFormat byte = OperandFormat::byte();
  return {{1, 1, 1, bytes},
          {from, source, byte, {0, 0, 0, 1}},
          {to, destination, byte, {0, 0, 0, 1}}};
}

Program ProgramGenerator::generate() {
  target.cell = random.pick({Cell::Shift, Cell::Shift, Cell::Int4, Cell::Int8});
  target.units = size(12, 40);
  target.lanes = random.pick<int64_t>({16, 32, size(12, 50)});
  target.neuronBuffer = target.weightBuffer = bufferBytes;
  target.accumulatorBits = random.between(16, 64);
  target.stages = size(4, 8);
  target.vectorLanes = target.stages * random.pick({2, 3, 4, 4, 7, 8});
  target.accumulation = random.pick<Accumulation>();
  return generate(target);
}

Program ProgramGenerator::generate(const Target &own) {
  Program program;
  program.target = target = own;
  program.constants = {noise()};
  int64_t address = 0;
  for (auto [memory, bytes] : {std::pair(Memory::Neuron, bufferBytes),
                               {Memory::Weight, bufferBytes},
                               {Memory::Table, tableMemoryBytes}}) {
    program.instructions.push_back(
        {Load{copyOf(bytes, Memory::Dram, address, memory, 0)}});
    address += bytes;
  }
  while (program.instructions.size() < 24)
    if (Instruction next{instruction()}; !errorToBool(verify(next, target)))
      program.instructions.push_back(next);
  return program;
}

void ProgramGenerator::addProduct(std::vector<InstructionBody> &bodies) {
  auto fetch = [&](const InstructionBody &body) {
    int64_t source = std::holds_alternative<Output>(body) && random.oneIn(2)
                         ? scalesAddress + 4 * random.between(0, 99)
                         : constantsAddress + random.between(0, bufferBytes);
    for (const Access &access : accessesOf(body))
      if (access.memory == Memory::Weight && !random.oneIn(6))
        bodies.emplace_back(Load{copyOf(access.end - access.begin, Memory::Dram,
                                        source, Memory::Weight, access.begin)});
    if (random.oneIn(6))
      bodies.push_back(instruction());
    bodies.push_back(body);
  };
  Matrix first = matrix();
  Output last = output();
  last.height = first.window.y.output;
  last.width = first.window.x.output;
  last.lanes = first.lanes;
  last.accumulators = first.accumulators;
  last.setPitch = first.window.positions() - random.oneIn(8);
  last.result =
      runs(Memory::Neuron, format(), {last.height, last.width}, last.lanes);
  // Clear of the input, as compiled programs have it.
  if (random.oneIn(2))
    last.result.address += bufferBytes / 2;
  for (int64_t set = 0; set < last.sets(); ++set)
    for (int64_t part = 0, parts = size(2, 3); part < parts; ++part) {
      Matrix next = first;
      next.accumulate = part > 0 || random.oneIn(12);
      next.accumulators.address += set * last.setPitch;
      if (int64_t last = next.window.taps() * next.channels - next.depth;
          last > 0 && random.oneIn(2))
        next.first = random.between(0, last);
      if (random.oneIn(8))
        next.input.address = random.between(0, bufferBytes / 8);
      next.weights.address = random.between(0, bufferBytes / 8);
      fetch(next);
    }
  fetch(last);
}

Program ProgramGenerator::generateWithOutputs() {
  Program program = generate();
  program.constants.emplace_back(0, constantsAddress, noise().bytes());
  std::vector<uint8_t> scales;
  while (scales.size() < 4096)
    llvm::append_range(
        scales, llvm::bit_cast<std::array<uint8_t, 4>>(
                    std::ldexp(random.real(-1, 1), random.between(-12, 0))));
  program.constants.emplace_back(0, scalesAddress, scales);
  // The weights, the neurons or the tables may stay zeros.
  program.instructions.resize(3);
  if (random.oneIn(2))
    program.instructions.erase(program.instructions.begin() + size(2, 3) - 1);
  int64_t tables = 2 * bufferBytes;
  std::vector<InstructionBody> bodies;
  if (random.oneIn(2))
    bodies.emplace_back(
        Load{copyOf(tableMemoryBytes, Memory::Dram, constantsAddress + tables,
                    Memory::Table, 0)});
  while (bodies.size() < 40)
    random.oneIn(2) ? addProduct(bodies) : bodies.push_back(instruction());
  int64_t address = 2 * constantsAddress;
  for (Memory memory : {Memory::Neuron, Memory::Weight}) {
    // The weights' loads are left out only if nothing reads them at the end.
    if (memory == Memory::Weight && !random.oneIn(4))
      continue;
    bodies.emplace_back(
        Store{copyOf(bufferBytes, memory, 0, Memory::Dram, address)});
    program.outputs.push_back(
        {.port = {nameOf(memory).str(), HostType::UInt8, {bufferBytes}, {}},
         .format = Format::fixed(8, false, 0),
         .address = address});
    address += bufferBytes;
  }
  for (const InstructionBody &body : bodies)
    if (Instruction next{body}; !errorToBool(verify(next, target)))
      program.instructions.push_back(next);
  return program;
}
