#include "ProductWeights.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

static Tensor tensorOf(Value constant) {
  return constant.getDefiningOp<ConstantOp>().getTensor();
}

/// Of a depthwise convolution, which have one weight for each tap.
static void transposeFilters(std::vector<Word> &words, const Window &window) {
  std::vector<Word> source = words;
  const Word *word = source.data();
  for (size_t filter = 0; filter < words.size(); filter += window.taps())
    for (int64_t y = 0; y < window.y.kernel; ++y)
      for (int64_t x = 0; x < window.x.kernel; ++x)
        words[filter + x * window.y.kernel + y] = *word++;
}

ProductWeights::ProductWeights(const Product &product, TileWriter &writer)
    : product(product), writer(writer), codec(product.weightFormat) {
  ProductOpInterface op = product.op;
  scales = tensorOf(op.getScale()).toFloats();
  biases = tensorOf(op.getBias()).toFloats();
  Format neurons = formatOf(op.getInput());
  for (float &scale : scales)
    scale = accumulatorScale(scale, neurons, product.weightFormat);
  if (product.computedWeights)
    return;

  constants = tensorOf(op.getWeights()).words;
  if (product.slidesDown(writer.plan.tile))
    transposeFilters(constants, product.window);
  const Format &format = product.weightFormat;
  for (auto [term, table] : llvm::enumerate(format.tables))
    for (auto [byte, live] : llvm::enumerate(isLive[term]))
      live =
          table.exponents[byte % table.exponents.size()] != CodingTable::zero;
}

/// Collects a run's words, slave by slave, and gives the mask of its block
/// terms that are all zero.
uint64_t ProductWeights::gather(const WeightRun &run,
                                std::vector<Word> &words) {
  int64_t units = product.target.units, taps = product.window.taps();
  int64_t channels = product.depthwise ? 1 : run.channels.size();
  unsigned terms = product.weightFormat.terms();
  bool isPower = product.weightFormat.isPower();
  struct Block {
    int64_t weights = 0;
    unsigned liveTerms = 0;
  };
  SmallVector<Block, 64> blocks(ceilDiv(run.depth.size(), units));
  words.assign(run.filters.size() * run.depth.size(), codec.encode(0));

  Word *word = words.data();
  for (int64_t filter = run.filters.begin; filter < run.filters.end; ++filter) {
    const Word *own = &constants[(run.image * product.filters + filter) * taps *
                                 product.groupChannels];
    int64_t shift = filter / product.groupFilters * product.groupChannels -
                    run.channels.begin;
    if (product.depthwise)
      shift = 0;
    int64_t tap = run.depth.begin / channels;
    int64_t channel = run.depth.begin % channels;
    forEachPart({0, run.depth.size()}, units, [&](Range part) {
      Block &block = blocks[part.begin / units];
      for (int64_t n = 0; n < part.size(); ++n, ++word) {
        if (channel >= shift && channel - shift < product.groupChannels) {
          *word = own[tap * product.groupChannels + channel - shift];
          ++block.weights;
          for (unsigned term = 0; term < terms; ++term)
            if (isPower ? isLive[term][(*word >> (8 * term)) & 0xFF] : *word)
              block.liveTerms |= 1U << term;
        }
        if (++channel == channels) {
          channel = 0;
          ++tap;
        }
      }
    });
  }

  uint64_t skip = 0;
  for (const Block &block : llvm::reverse(blocks)) {
    skip = skip << terms | (~block.liveTerms & ((1U << terms) - 1));
    liveWeights += block.liveTerms ? block.weights : 0;
    termWeights += llvm::popcount(block.liveTerms) * block.weights;
  }
  return skip;
}

void ProductWeights::appendScales(Range filters,
                                  std::vector<uint8_t> &bytes) const {
  for (int64_t filter = filters.begin; filter < filters.end; ++filter)
    llvm::append_range(bytes, llvm::bit_cast<std::array<uint8_t, 8>>(
                                  std::array{scales[filter], biases[filter]}));
}

const ProductWeights::Stored &ProductWeights::store(const Key &key,
                                                    const WeightRun &run) {
  auto [entry, isNew] = stored.try_emplace(key);
  if (!isNew)
    return entry->second;
  std::vector<uint8_t> bytes;
  if (!product.computedWeights) {
    std::vector<Word> words;
    entry->second.skip = gather(run, words);
    int64_t depth = run.depth.size();
    int64_t stride = bytesOf(depth, product.weightFormat);
    bytes.resize(run.filters.size() * stride);
    for (int64_t slave = 0; slave < run.filters.size(); ++slave)
      pack(product.weightFormat, ArrayRef(words).slice(slave * depth, depth),
           &bytes[slave * stride]);
  }
  if (run.isLast)
    appendScales(run.filters, bytes);
  entry->second.bytes = writer.emitter.constant(bytes);
  return entry->second;
}

View ProductWeights::reserve(int64_t bytes) {
  Emitter &emitter = writer.emitter;
  if (!keptBuffer || !writer.plan.loops.keepWeights)
    keptBuffer = emitter.allocate(Memory::Weight, 0);
  View place = View::bytes(bytes).at(*keptBuffer);
  int64_t &size = emitter.buffers[place.buffer].size;
  place.offset = std::exchange(size, size + bytes);
  return place;
}

LoadedWeights ProductWeights::load(const WeightRun &run) {
  Key key = {run.image, run.filters.begin, run.channels.begin, run.depth.begin};
  if (auto known = kept.find(key); known != kept.end())
    return known->second;

  Shape shape = {run.filters.size(), run.depth.size()};
  int64_t bytes = bytesOf(shape, product.weightFormat);
  int64_t scaleBytes = run.isLast ? product.scaleBytes(shape[0]) : 0;
  View place = reserve(bytes + scaleBytes);
  const Stored &source = store(key, run);
  LoadedWeights loaded{View::dense(shape, product.weightFormat).at(place),
                       place.slice(0, bytes, scaleBytes), source.skip};
  if (product.computedWeights) {
    TileBox box{
        {run.image, run.filters.begin, run.channels.begin + run.depth.begin},
        {1, shape[0], shape[1]}};
    writer.emitter.copy(
        writer.viewOf(ProductOpInterface(product.op).getWeights()).slice(box),
        loaded.weights.withUnitAxis(0));
  }
  writer.emitter.copy(source.bytes,
                      product.computedWeights ? loaded.scales : place);
  if (writer.plan.loops.keepWeights)
    kept[key] = loaded;
  return loaded;
}

void ProductWeights::release() {
  kept.clear();
  keptBuffer.reset();
}

void ProductWeights::account(Layer &layer) const {
  ProductOpInterface op = product.op;
  const Format &format = product.weightFormat;
  int64_t macs = op.getMacs();
  double passes = formatOf(op.getInput()).passes() * format.passes();
  if (!product.computedWeights) {
    int64_t uses = product.window.positions() *
                   (product.weightsPerImage ? 1 : product.images);
    macs = std::min(macs, liveWeights * uses);
    passes *=
        static_cast<double>(termWeights) /
        static_cast<double>(std::max<int64_t>(liveWeights, 1) * format.terms());
    writer.program->countWeights(op.getWeights(), layer);
  }
  if (macs == 0)
    return;
  layer.macs += macs;
  layer.passes += (passes - layer.passes) * static_cast<double>(macs) /
                  static_cast<double>(layer.macs);
}
