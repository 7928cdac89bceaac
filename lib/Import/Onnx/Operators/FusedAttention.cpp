// ONNX Runtime's own forms of attention.
#include "Onnx/Operators/Attention.h"
#include "Onnx/Operators/Quantization.h"

namespace npu::frontend {

namespace {
/// Each is `[batch, heads, time, width]`.
struct Heads {
  Expr query, key, value;

  /// Scaled as the node says.
  Expr scores(Node &n) const {
    double scale = n.getFloat("scale", 0);
    return contractGrouped(query, key) *
           (scale == 0 ? 1 / std::sqrt(query.size(3)) : scale);
  }
  /// The values, mixed by these weights, with their heads joined.
  Expr mixed(const Expr &weights) const {
    return joinHeads(contractGrouped(weights, moveAxis(value, 2, 3)));
  }
  /// Puts a cache before the keys and the values.
  void extend(const Expr &pastKey, const Expr &pastValue) {
    key = concat({pastKey, key}, 2);
    value = concat({pastValue, value}, 2);
  }
};
} // namespace

/// Which keys a padding mask keeps. It has an element for each key, or for each
/// query and key; or it lists the end of each sequence, and then perhaps the
/// starts.
static Expr keptKeys(const Expr &mask, int64_t batch, int64_t keys) {
  if (mask.rank() == 2 || mask.rank() == 3)
    return unsqueeze(mask.rank() == 2 ? unsqueeze(mask, 1) : mask, 1) > 0;
  if (mask.shape() != Shape{batch} && mask.shape() != Shape{2 * batch})
    refuse("a mask of shape {0} is not supported for a batch of {1}",
           str(mask.shape()), batch);
  Expr key = mask.graph().iota(keys, 3, 4),
       bounds = mask.reshape({-1, batch, 1, 1, 1});
  Expr kept = key < pick(bounds, 0, 0);
  return bounds.size(0) == 1 ? kept : kept & (key >= pick(bounds, 0, 1));
}

/// For Attention and MultiHeadAttention. `past` of the keys are from a cache,
/// and the mask and the bias may be null.
static Expr attend(Node &n, const Heads &heads, int64_t past, const Expr &mask,
                   const Expr &bias) {
  int64_t queries = heads.query.size(2), keys = heads.key.size(2);
  double filter = n.getFloat("mask_filter_value", -10000);
  Expr scores = heads.scores(n);
  if (bias)
    scores = scores + bias;
  if (mask)
    scores = scores + where(keptKeys(mask, scores.size(0), keys), 0,
                            n.graph().full({}, filter));
  if (n.getFlag("unidirectional") && queries > 1)
    scores = scores + where(n.graph().iota(keys, 3, 4) <=
                                n.graph().iota(queries, 2, 4) + past,
                            0, -infinity);
  return heads.mixed(softmax(scores, -1));
}

/// With the three projections side by side in one matrix. The cache is the
/// keys and the values, stacked.
static Exprs projectAndAttend(Node &n, const Expr &x, const Expr &weights,
                              const Expr &mask, const Expr &cache,
                              const Expr &scoreBias) {
  n.requireInt("do_rotary", 0);
  n.requireInt("past_present_share_buffer", 0);
  n.ignore({"rotary_embedding_dim"});
  Shape sizes = n.getInts("qkv_hidden_sizes", Shape(3, weights.size(1) / 3));
  if (sizes.size() != 3)
    refuse("expected 3 values in 'qkv_hidden_sizes', got {0}", sizes.size());
  Exprs parts = splitInto(weights, 1, sizes);
  Exprs biases = n.has(2) ? splitInto(n[2], 0, sizes) : Exprs(3);
  for (auto [part, bias] : llvm::zip(parts, biases))
    part = splitHeads(bias ? matmul(x, part) + bias : matmul(x, part),
                      n.getInt("num_heads"));
  Heads heads{parts[0], parts[1], parts[2]};
  if (cache)
    heads.extend(pick(cache, 0, 0), pick(cache, 0, 1));
  Expr y = attend(n, heads, cache ? cache.size(3) : 0, mask, scoreBias);
  return {y, n.wants(1) ? stack({heads.key, heads.value}, 0) : Expr()};
}

static Exprs fusedAttention(Node &n) {
  return projectAndAttend(n, n[0], n[1], n.optional(3), n.optional(4),
                          n.optional(5));
}

static Exprs qAttention(Node &n) {
  Expr x = dequantize(n[0], n[3], n.optional(6));
  return projectAndAttend(n, x, dequantize(n[1], n[4], n.optional(7)),
                          n.optional(5), n.optional(8), {});
}

static Exprs multiHeadAttention(Node &n) {
  int64_t count = n.getInt("num_heads"), width = n[0].size(-1);
  if (!n.has(2))
    refuse("packed queries, keys and values are not supported");
  // Keys and values that come in heads are from a cache, and have their bias.
  auto headsOf = [&](size_t input) {
    Expr x = n[input];
    if (input > 0 && x.rank() == 4)
      return x;
    Span own{static_cast<int64_t>(input) * width, x.size(-1)};
    return splitHeads(n.has(3) ? x + slice(n[3], 0, own) : x, count);
  };
  Heads heads{headsOf(0), headsOf(1), headsOf(2)};
  if (n.has(6))
    heads.extend(n[6], n[7]);
  return {attend(n, heads, n.has(6) ? n[6].size(2) : 0, n.optional(4),
                 n.optional(5)),
          heads.key, heads.value};
}

/// By the rows of the tables in an input and the next. A `width` of 0 is all
/// that the tables have.
static Expr rotateAt(Node &n, const Expr &x, size_t tables,
                     const Expr &positions, int64_t width, bool interleaved) {
  Expr rows = requireWithin(positions, {0, n[tables].size(0) - 1}, "positions");
  Expr cosines = take(n[tables], 0, rows);
  return rotate(x, cosines, take(n[tables + 1], 0, rows),
                width == 0 ? 2 * n[tables].size(1) : width, interleaved);
}

static Expr fusedRotaryEmbedding(Node &n) {
  n.requireInt("is_packed_batching", 0);
  if (n.getFloat("scale", 1) != 1)
    refuse("the attribute 'scale' is not supported, other than 1");
  int64_t count = n.getInt("num_heads", 0);
  if (count == 0)
    count = n[0].size(-1) / std::max<int64_t>(2 * n[2].size(1), 1);
  Expr x = n[0].rank() == 4 ? n[0] : splitHeads(n[0], count);
  // A lone position is that of the first token.
  Expr positions =
      n[1].count() == 1
          ? n[1].reshape({}) + n.graph().iota(x.size(2), 1, 2, n[1].type())
          : n[1];
  Expr y = rotateAt(n, x, 2, positions, n.getInt("rotary_embedding_dim", 0),
                    n.getFlag("interleaved"));
  return n[0].rank() == 4 ? y : joinHeads(y);
}

/// The new tokens of GroupQueryAttention, which may be packed in one input.
static Heads groupedHeads(Node &n) {
  int64_t count = n.getInt("num_heads"), shared = n.getInt("kv_num_heads");
  if (n.has(1))
    return {splitHeads(n[0], count), splitHeads(n[1], shared),
            splitHeads(n[2], shared)};
  Exprs parts = splitInto(splitHeads(n[0], count + 2 * shared), 1,
                          {count, shared, shared});
  return {parts[0], parts[1], parts[2]};
}

/// A softmax with one more score for each head, whose share goes nowhere.
static Expr softmaxWithSink(const Expr &scores, const Expr &sink) {
  Expr most = max(reduce(ReduceKind::Max, scores, -1), sink);
  Expr powers = exp(scores - most);
  return powers * (1 / (sum(powers, -1) + exp(sink - most)));
}

/// The weights of GroupQueryAttention. The positions of the queries and of the
/// keys in their sequence are `[batch, time]`.
static Expr groupedWeights(Node &n, const Heads &heads, const Expr &positions,
                           const Expr &keyPositions, const Expr &lengths) {
  Expr scores = heads.scores(n);
  if (double cap = n.getFloat("softcap", 0); cap > 0)
    scores = tanh(scores * (1 / cap)) * cap;
  int64_t keys = heads.key.size(2);
  if (n.has(10))
    scores = scores + pad(n[10], -1, 0, keys - n[10].size(-1));
  Expr key = unsqueeze(keyPositions, {1, 2}),
       query = unsqueeze(positions, {1, 3});
  Expr last = unsqueeze(lengths, {1, 3}) - 1;
  // A query in the padding after a prompt sees what the last token does.
  Expr newest = n.getFlag("causal", true) ? min(query, last) : last;
  Expr allowed = key <= newest;
  if (int64_t window = n.getInt("local_window_size", -1); window > 0)
    allowed = allowed & (newest - key < window);
  else if (window == 0)
    refuse("a local_window_size of 0 leaves no key");
  scores = scores + where(allowed, 0, -infinity);
  bool isSmooth = n.getInt("smooth_softmax", 0) == 1;
  if (n.has(11))
    return softmaxWithSink(scores, along(n[11], scores, 1));
  return isSmooth ? softmaxWithSink(scores, n.graph().full({}, 0))
                  : softmax(scores, -1);
}

/// Its cache either grows by the new tokens, or is a buffer of a fixed size in
/// which they are written after the old ones.
static Exprs groupQueryAttention(Node &n) {
  n.requireInt("qk_output", 0);
  n.requireInt("sliding_window_cache", 0);
  // These apply only to inputs that are refused.
  n.ignore({"kv_cache_bit_width", "k_quant_type", "v_quant_type",
            "k_norm_epsilon", "q_norm_epsilon", "qk_norm_epsilon"});
  Heads heads = groupedHeads(n);
  int64_t tokens = heads.query.size(2), total = n.integer(6);
  int64_t past = n.has(3) ? n[3].size(2) : 0;
  if (total < tokens || total > past + tokens || heads.key.size(2) != tokens)
    refuse("{0} queries, {1} new keys and {2} cached ones do not fit a "
           "total_sequence_length of {3}",
           tokens, heads.key.size(2), past, total);
  bool grows = total == past + tokens, isPrompt = total == tokens;
  bool isFull = grows && !n.padsCaches();
  // A prompt may be shorter than its tokens, if it is padded on the right.
  int64_t least = isPrompt ? 1 : isFull ? total : tokens;
  Expr lengths = requireWithin(n[5], {least - 1, total - 1}, "seqlens_k")
                     .retyped(int32)
                     .reshape({-1, 1}) +
                 1;
  Expr starts = isPrompt || isFull
                    ? n.graph().full({1, 1}, total - tokens, int32)
                    : lengths - tokens;
  Expr steps = n.graph().iota(tokens, 1, 2), positions = starts + steps;

  bool interleaved = n.getFlag("rotary_interleaved");
  for (size_t input : {7, 8, 9})
    n.optional(input);
  if (n.getFlag("do_rotary")) {
    // A prompt counts on from its first position.
    Expr rows = !n.has(9)  ? positions
                : isPrompt ? slice(n[9].reshape(-1), 0, {0, 1}) +
                                 steps.retyped(n[9].type())
                           : n[9];
    for (Expr *x : {&heads.query, &heads.key})
      *x = rotateAt(n, *x, 7, rows, 0, interleaved);
  }
  Expr keys = n.graph().iota(std::max(total, past), 1, 2);
  if (grows) {
    if (n.has(3))
      heads.extend(n[3], n[4]);
    // The cache's padding lies past every query.
    keys = where(keys < past, where(keys < starts, keys, total),
                 keys - past + starts);
  } else {
    auto written = [&](const Expr &cache, const Expr &update) {
      return writeIntoCache(
          pad(cache, 2, 0, std::max<int64_t>(total - past, 0)), 2, starts,
          update);
    };
    heads.key = written(n[3], heads.key);
    heads.value = written(n[4], heads.value);
  }
  return {heads.mixed(groupedWeights(n, heads, positions, keys, lengths)),
          heads.key, heads.value};
}

Family fusedAttentionOperators() {
  constexpr StringRef merged = "Without `do_rotary` or a shared buffer.";
  return {"ONNX Runtime's attention",
          {{"com.microsoft.Attention", fusedAttention, merged},
           {"com.microsoft.GroupQueryAttention", groupQueryAttention,
            "The cache holds floats. If it grows by the new tokens it must be "
            "full; a buffer of a fixed size need not be."},
           {"com.microsoft.MultiHeadAttention", multiHeadAttention,
            "Without packed inputs or a shared buffer."},
           {"com.microsoft.QAttention", qAttention, merged},
           {"com.microsoft.RotaryEmbedding", fusedRotaryEmbedding}}};
}

} // namespace npu::frontend
