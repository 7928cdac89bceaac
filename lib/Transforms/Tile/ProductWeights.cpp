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

/// Each filter once for each position of a fold, among zeros.
static std::vector<Word> foldFilters(ArrayRef<Word> words,
                                     const Product &product, Word zero) {
  const WindowAxis &from = product.unfolded, &to = product.window.x;
  int64_t run = product.inputChannels,
          rows = std::ssize(words) / from.kernel / run;
  std::vector<Word> folded(product.fold * rows * to.kernel * run, zero);
  for (int64_t position = 0; position < product.fold; ++position)
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t tap = 0; tap < from.kernel; ++tap) {
        int64_t place =
            (position * from.stride + tap * from.dilation) / to.dilation;
        std::copy_n(
            &words[(row * from.kernel + tap) * run], run,
            &folded[((position * rows + row) * to.kernel + place) * run]);
      }
  return folded;
}

ProductWeights::ProductWeights(const Product &product, TileWriter &writer)
    : product(product), writer(writer),
      codec(formatOf(ProductOpInterface(product.op).getWeights())) {
  ProductOpInterface op = product.op;
  scales = tensorOf(op.getScale()).toFloats();
  biases = tensorOf(op.getBias()).toFloats();
  for (int64_t set = 0; set < product.sets; ++set) {
    Format format = formatOfSet(set);
    for (float &scale :
         MutableArrayRef(scales).slice(set * biases.size(), biases.size()))
      scale = accumulatorScale(scale, product.inputFormat, format);
  }
  if (product.computedWeights)
    return;

  constants = tensorOf(op.getWeights()).words;
  if (product.slidesDown(writer.plan.tile))
    transposeFilters(constants, product.window);
  if (product.fold > 1)
    constants = foldFilters(constants, product, codec.encode(0));
  for (unsigned term = 0; term < codec.getFormat().terms(); ++term)
    for (auto [byte, live] : llvm::enumerate(isLive[term]))
      live = !codec.isZeroTerm(byte << (8 * term), term);
}

int64_t ProductWeights::setsOf(Range filters) {
  auto [entry, isNew] = setsByFilter.try_emplace(filters.begin, product.sets);
  int64_t &sets = entry->second,
          depth = product.window.taps() * product.groupChannels;
  auto isZero = [&](Word word) {
    return !isLive[sets - 1][word >> (8 * (sets - 1)) & 0xff];
  };
  while (isNew && sets > 1 && !product.weightsPerImage &&
         llvm::all_of(ArrayRef(constants).slice(filters.begin * depth,
                                                filters.size() * depth),
                      isZero))
    --sets;
  return sets;
}

/// Collects a run's words, slave by slave, and gives for each block a bit for
/// each term that is not all zero.
SmallVector<uint8_t, 64> ProductWeights::gather(const WeightRun &run,
                                                std::vector<Word> &words) {
  int64_t units = product.target.units, taps = product.window.taps();
  int64_t channels = product.depthwise ? 1 : run.channels.size();
  unsigned terms = product.weightFormat.terms();
  bool isPacked = product.weightFormat.isPacked();
  struct Block {
    int64_t weights = 0;
    unsigned liveTerms = 0;
  };
  SmallVector<Block, 64> blocks(ceilDiv(run.depth.size(), units));
  Word mask = product.sets > 1 ? 0xff : ~Word{0};
  auto ofSet = [&](Word word) { return word >> (8 * run.set) & mask; };
  words.assign(run.filters.size() * run.depth.size(), ofSet(codec.encode(0)));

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
          *word = ofSet(own[tap * product.groupChannels + channel - shift]);
          ++block.weights;
          for (unsigned term = 0; term < terms; ++term)
            if (isPacked ? isLive[run.set + term][(*word >> (8 * term)) & 0xFF]
                         : *word)
              block.liveTerms |= 1U << term;
        }
        if (++channel == channels) {
          channel = 0;
          ++tap;
        }
      }
    });
  }

  SmallVector<uint8_t, 64> live;
  for (const Block &block : blocks) {
    live.push_back(block.liveTerms);
    liveWeights += block.liveTerms && run.set == 0 ? block.weights : 0;
    if (block.liveTerms)
      termWeights +=
          (product.sideBySideDepth > 0 ? terms
                                       : llvm::popcount(block.liveTerms)) *
          block.weights;
  }
  return live;
}

SmallVector<WeightPiece, 1>
ProductWeights::packPieces(const WeightRun &run, std::vector<uint8_t> &bytes) {
  std::vector<Word> words;
  SmallVector<uint8_t, 64> live = gather(run, words);
  Format format = formatOfSet(run.set);
  int64_t units = product.target.units, depth = run.depth.size();
  SmallVector<WeightPiece, 1> pieces;
  auto addPiece = [&](Range part) {
    WeightPiece piece{run.depth.begin + part.begin,
                      View::dense({run.filters.size(), part.size()}, format)};
    for (int64_t block = ceilDiv(part.end, units);
         block-- > part.begin / units && product.sideBySideDepth == 0;)
      piece.skip = piece.skip << format.terms() |
                   (~live[block] & ((1U << format.terms()) - 1));
    piece.weights.offset = std::ssize(bytes);
    bytes.resize(bytes.size() + bytesOf(piece.weights.shape, format));
    for (int64_t slave = 0; slave < run.filters.size(); ++slave)
      pack(format,
           ArrayRef(words).slice(slave * depth + part.begin, part.size()),
           &bytes[piece.weights.offset + slave * piece.weights.strides[0]]);
    pieces.push_back(piece);
  };
  if (product.sideBySideDepth > 0) {
    forEachPart({0, depth}, product.sideBySideDepth, addPiece);
    return pieces;
  }
  bool dropsZeros = product.dropsZeroBlocks();
  for (int64_t begin = 0, end = 0; end <= std::ssize(live); ++end)
    if (end == std::ssize(live) || (dropsZeros && live[end] == 0)) {
      if (begin < end)
        addPiece({begin * units, std::min(end * units, depth)});
      begin = end + 1;
    }
  // Some instruction must clear the accumulators.
  if (pieces.empty() && run.depth.begin == 0 &&
      run.channels.begin == product.inputsOf(run.filters).begin)
    addPiece({0, std::min(units, depth)});
  return pieces;
}

void ProductWeights::appendScales(Range filters, std::vector<uint8_t> &bytes) {
  int64_t sets = setsOf(filters), channels = std::ssize(biases);
  for (int64_t filter = filters.begin; filter < filters.end; ++filter) {
    std::array<float, maxTerms + 1> own;
    own[Output::biasIndex] = biases[filter % channels];
    for (int64_t set = 0; set < sets; ++set)
      own[Output::scaleIndex(set)] = scales[set * channels + filter % channels];
    llvm::append_range(bytes,
                       ArrayRef(reinterpret_cast<const uint8_t *>(own.data()),
                                Output::scaleBytes(sets)));
  }
}

const ProductWeights::Stored &ProductWeights::store(const Key &key,
                                                    const WeightRun &run) {
  auto [entry, isNew] = stored.try_emplace(key);
  if (!isNew)
    return entry->second;
  std::vector<uint8_t> bytes;
  if (!product.computedWeights)
    entry->second.pieces = packPieces(run, bytes);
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
  Key key = {run.image, run.set, run.filters.begin, run.channels.begin,
             run.depth.begin};
  if (auto known = kept.find(key); known != kept.end())
    return known->second;

  const Stored &source = store(key, run);
  View computed =
      View::dense({run.filters.size(), run.depth.size()}, product.weightFormat);
  int64_t computedBytes =
      product.computedWeights ? bytesOf(computed.shape, computed.format) : 0;
  int64_t bytes = computedBytes + source.bytes.shape[0];
  int64_t scaleBytes =
      run.isLast ? run.filters.size() * Output::scaleBytes(setsOf(run.filters))
                 : 0;
  View place = reserve(bytes);
  LoadedWeights loaded{source.pieces,
                       place.slice(0, bytes - scaleBytes, scaleBytes)};
  for (WeightPiece &piece : loaded.pieces)
    piece.weights = piece.weights.at(place.slice(0, piece.weights.offset, 0));
  if (product.computedWeights) {
    loaded.pieces = {{run.depth.begin, computed.at(place)}};
    TileBox box{
        {run.image, run.filters.begin, run.channels.begin + run.depth.begin},
        {1, computed.shape[0], computed.shape[1]}};
    writer.emitter.copy(
        writer.viewOf(ProductOpInterface(product.op).getWeights()).slice(box),
        computed.at(place).withUnitAxis(0));
  }
  writer.emitter.copy(source.bytes,
                      place.slice(0, computedBytes, bytes - computedBytes));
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
  int64_t macs = op.getMacs();
  double passes = product.passes();
  if (!product.computedWeights) {
    int64_t uses = product.window.positions() *
                   (product.weightsPerImage ? 1 : product.images);
    macs = std::min(macs, liveWeights * uses);
    // The terms of a weight that run, on average, and those that it has.
    double terms = static_cast<double>(termWeights) /
                   static_cast<double>(std::max<int64_t>(liveWeights, 1));
    const Format &format = codec.getFormat();
    passes *= terms /
              (1 + (format.terms() - 1) / static_cast<double>(product.sharers));
    int64_t bytes = bytesOf(elementCount(shapeOf(op.getWeights())), format);
    if (product.sets > 1)
      bytes = std::llround(static_cast<double>(bytes) * terms / format.terms());
    writer.program->countWeights(op.getWeights(), bytes, layer);
  }
  if (macs == 0)
    return;
  layer.macs += macs;
  layer.passes += (passes - layer.passes) * static_cast<double>(macs) /
                  static_cast<double>(layer.macs);
}
