// Transfers, the output stage, the vector unit and messages (I4, I5, U5, U6).
#include "Step.h"

#include <cstring>

using namespace npu;
using llvm::ArrayRef;

/// Calls `visit(address, elements)` for each packed run of a box, in order.
/// Only power data has runs of more than one element.
static void forEachRun(const Device &device, const Operand &operand,
                       const Extents &extents, auto visit) {
  uint8_t *base = device.at(operand);
  const auto &strides = operand.strides;
  int64_t run = operand.format.isPower() ? extents[3] : 1;
  for (int64_t i = 0; i < extents[0]; ++i)
    for (int64_t j = 0; j < extents[1]; ++j)
      for (int64_t k = 0; k < extents[2]; ++k)
        for (int64_t l = 0; l < extents[3]; l += run)
          visit(base + i * strides[0] + j * strides[1] + k * strides[2] +
                    l * strides[3],
                run);
}

static std::vector<Word> readBox(const Device &device, const Operand &operand,
                                 const Extents &extents) {
  std::vector<Word> words(elementCount(extents),
                          static_cast<Word>(operand.address));
  if (operand.memory == Memory::Immediate)
    return words;
  Format format = device.formatOf(operand);
  Word *next = words.data();
  forEachRun(device, operand, extents, [&](const uint8_t *run, size_t count) {
    unpack(format, run, 0, {next, count});
    next += count;
  });
  return words;
}

static void writeBox(const Device &device, const Operand &operand,
                     const Extents &extents, ArrayRef<Word> words) {
  Format format = device.formatOf(operand);
  forEachRun(device, operand, extents, [&](uint8_t *run, size_t count) {
    pack(format, words.take_front(count), run);
    words = words.drop_front(count);
  });
}

static void run(const Device &device, const Vector &vector) {
  std::array operands = {&vector.a, &vector.b, &vector.c};
  llvm::SmallVector<Codec, 3> codecs;
  llvm::SmallVector<std::vector<Word>, 3> boxes;
  llvm::SmallVector<VectorInput, 3> inputs;
  for (const Operand *operand : ArrayRef(operands).take_front(arity(vector.op)))
    inputs.push_back(
        {&codecs.emplace_back(device.codecOf(*operand)),
         boxes.emplace_back(readBox(device, *operand, vector.extents))});
  std::vector<Word> result(boxes[0].size());
  Codec codec = device.codecOf(vector.result), floats(Format::float32());
  apply(vector.op, inputs, vector.clamp, vector.function ? floats : codec,
        result);
  if (vector.function) {
    std::vector<float> values(result.size());
    floats.decode(result, values);
    device.applyFunction(vector.function, values);
    codec.encode(values, result);
  }
  writeBox(device, vector.result, vector.extents, result);
}

static void run(const Device &device, const Transfer &transfer) {
  const auto &[extents, source, result] = transfer;
  if (std::optional<Vector> copy = step::conversionOf(transfer))
    return run(device, *copy);
  std::vector<uint8_t> bytes;
  forEachRun(device, source, extents, [&](const uint8_t *run, int64_t count) {
    bytes.insert(bytes.end(), run, run + source.format.bytesFor(count));
  });
  const uint8_t *next = bytes.data();
  forEachRun(device, result, extents, [&](uint8_t *run, int64_t count) {
    std::memcpy(run, next, result.format.bytesFor(count));
    next += result.format.bytesFor(count);
  });
}

static void run(const Device &device, const Output &output) {
  int64_t bytes = Output::scaleBytes(output.sets());
  std::vector<float> values, scales(bytes / sizeof(float));
  const int64_t *row = device.accumulators(output.accumulators);
  for (int64_t position = 0; position < output.height * output.width;
       ++position, row += device.rowPitch())
    for (int64_t lane = 0; lane < output.lanes; ++lane) {
      std::memcpy(scales.data(), device.at(output.scales) + lane * bytes,
                  bytes);
      float total = scales[Output::biasIndex];
      for (int64_t set = 0; set < output.sets(); ++set)
        total = addScaledSum(
            total, row[set * output.setPitch * device.rowPitch() + lane],
            scales[Output::scaleIndex(set)]);
      values.push_back(output.clamp(total));
    }
  device.applyFunction(output.function, values);
  std::vector<Word> words(values.size());
  device.codecOf(output.result).encode(values, words);
  writeBox(device, withFourStrides(output.result),
           {1, output.height, output.width, output.lanes}, words);
}

static void run(const Device &device, const Pool &pool) {
  const auto &[vertical, horizontal] = pool.window;
  Codec input = device.codecOf(pool.input);
  Codec result = device.codecOf(pool.result);
  std::vector<Word> words, taps(pool.channels);
  for (int64_t position = 0; position < pool.window.positions(); ++position) {
    std::vector<float> pooled(pool.channels, identity<float>(pool.kind));
    for (int64_t y : step::inputsOf(vertical, position / horizontal.output))
      for (int64_t x :
           step::inputsOf(horizontal, position % horizontal.output)) {
        unpack(input.getFormat(),
               device.at(pool.input) + y * pool.input.strides[0] +
                   x * pool.input.strides[1],
               0, taps);
        for (auto [value, tap] : llvm::zip(pooled, taps))
          value = poolTap(pool.kind, value, input.decode(tap), pool.scale);
      }
    for (float value : pooled)
      words.push_back(result.encode(pool.clamp(value)));
  }
  writeBox(device, withFourStrides(pool.result),
           {1, vertical.output, horizontal.output, pool.channels}, words);
}

static void copyRows(const Device &device, const IndexedRows &rows,
                     bool indexesResult) {
  std::vector<int32_t> indices(rows.count);
  std::memcpy(indices.data(), device.at(rows.indices), 4 * rows.count);
  auto rowOf = [&](const Operand &operand, int64_t table, int64_t row) {
    return device.at(operand) + table * operand.strides[0] +
           row * operand.strides[1];
  };
  int64_t rowBytes = rows.source.format.bytesFor(rows.inner);
  std::vector<uint8_t> picked;
  std::vector<uint8_t *> places;
  for (int64_t table = 0; table < rows.outer; ++table)
    for (int64_t n = 0; n < rows.count; ++n) {
      int64_t row = indices[n] - rows.first;
      if (row < 0 || row >= rows.rows)
        continue;
      const uint8_t *source =
          rowOf(rows.source, table, indexesResult ? n : row);
      picked.insert(picked.end(), source, source + rowBytes);
      places.push_back(rowOf(rows.result, table, indexesResult ? row : n));
    }
  for (auto [n, place] : llvm::enumerate(places))
    std::memcpy(place, &picked[n * rowBytes], rowBytes);
}

static void run(const Device &device, const IndexedRows &rows) {
  copyRows(device, rows, /*indexesResult=*/false);
}

static void run(const Device &device, const StoreRows &store) {
  copyRows(device, store, /*indexesResult=*/true);
}

static void run(const Device &device, const Send &send) {
  if (device.target.dram == Sharing::Own && send.bytes > 0)
    std::memmove(
        device.memories.at(send.peer, Memory::Dram, send.remote.address),
        device.at(send.source), send.bytes);
}

/// The order of instructions has already made it wait for its send.
static void run(const Device &, const Receive &) {}

void step::execute(const Device &device, const InstructionBody &body) {
  std::visit(
      [&](const auto &instruction) {
        using ::run, step::run;
        run(device, instruction);
      },
      body);
}
