// Brings a product's weights, scales and biases into the weight buffer.
#pragma once

#include "Product.h"

#include <map>

namespace npu::tile {

/// What one load brings, and one matrix instruction covers if no block is left
/// out (U2).
struct WeightRun {
  int64_t image, set;
  Range filters;
  /// The filter is flattened over these input channels.
  Range channels;
  Range depth;
  /// The last run of a channel group brings its scales along.
  bool isLast;
};

/// Weight blocks that lie together in the weight buffer, for one instruction.
struct WeightPiece {
  /// Its place in the flattened filter.
  int64_t first;
  View weights;
  uint64_t skip = 0;
};

/// The pieces of a run that are not all zero, and the scales.
struct LoadedWeights {
  llvm::SmallVector<WeightPiece, 1> pieces;
  View scales;
};

class ProductWeights {
public:
  ProductWeights(const Product &product, TileWriter &writer);

  /// The sets that some filters need: all but the last ones that are zero.
  int64_t setsOf(Range filters);
  /// Emits a load, unless the run is being kept.
  LoadedWeights load(const WeightRun &run);
  /// Gives up the weights that were being kept.
  void release();
  /// Adds what the runs so far amount to.
  void account(Layer &layer) const;

private:
  using Key = std::array<int64_t, 5>;
  /// A run in DRAM, with its scales after it. Pieces have offsets into that.
  struct Stored {
    View bytes;
    llvm::SmallVector<WeightPiece, 1> pieces;
  };

  const Stored &store(const Key &key, const WeightRun &run);
  llvm::SmallVector<uint8_t, 64> gather(const WeightRun &run,
                                        std::vector<Word> &words);
  llvm::SmallVector<WeightPiece, 1> packPieces(const WeightRun &run,
                                               std::vector<uint8_t> &bytes);
  void appendScales(Range filters, std::vector<uint8_t> &bytes);
  Format formatOfSet(int64_t set) const {
    return product.sets > 1 ? codec.getFormat().term(set) : codec.getFormat();
  }
  View reserve(int64_t bytes);

  const Product &product;
  TileWriter &writer;
  Codec codec;
  std::vector<Word> constants;
  std::vector<float> scales, biases;
  /// Whether each value of a term's byte is other than zero.
  std::array<std::array<bool, 256>, maxTerms> isLive = {};
  std::map<int64_t, int64_t> setsByFilter;
  std::map<Key, Stored> stored;
  std::map<Key, LoadedWeights> kept;
  std::optional<View> keptBuffer;
  /// The model's weights in the first set's blocks that run, and those of all
  /// sets once for each term that runs.
  int64_t liveWeights = 0;
  int64_t termWeights = 0;
};

} // namespace npu::tile
