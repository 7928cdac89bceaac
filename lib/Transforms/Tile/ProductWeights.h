// Brings a product's weights, scales and biases into the weight buffer.
#pragma once

#include "Product.h"

#include <map>

namespace npu::tile {

/// What one matrix instruction covers (U2).
struct WeightRun {
  int64_t image;
  Range filters;
  /// The filter is flattened over these input channels.
  Range channels;
  Range depth;
  /// The last run of a channel group brings its scales along.
  bool isLast;
};

struct LoadedWeights {
  View weights;
  View scales;
  uint64_t skip = 0;
};

class ProductWeights {
public:
  ProductWeights(const Product &product, TileWriter &writer);

  /// Emits a load, unless the run is being kept.
  LoadedWeights load(const WeightRun &run);
  /// Gives up the weights that were being kept.
  void release();
  /// Adds what the runs so far amount to.
  void account(Layer &layer) const;

private:
  using Key = std::array<int64_t, 4>;
  /// A run in DRAM, with its scales after it.
  struct Stored {
    View bytes;
    uint64_t skip = 0;
  };

  const Stored &store(const Key &key, const WeightRun &run);
  uint64_t gather(const WeightRun &run, std::vector<Word> &words);
  void appendScales(Range filters, std::vector<uint8_t> &bytes) const;
  View reserve(int64_t bytes);

  const Product &product;
  TileWriter &writer;
  Codec codec;
  std::vector<Word> constants;
  std::vector<float> scales, biases;
  /// Whether each value of a term's byte is other than zero.
  std::array<std::array<bool, 256>, maxTerms> isLive = {};
  std::map<Key, Stored> stored;
  std::map<Key, LoadedWeights> kept;
  std::optional<View> keptBuffer;
  /// The model's weights in blocks that run, and the same once for each term.
  int64_t liveWeights = 0;
  int64_t termWeights = 0;
};

} // namespace npu::tile
