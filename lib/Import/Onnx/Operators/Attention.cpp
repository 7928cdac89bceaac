// Attention and rotary position embeddings.
#include "Onnx/Node.h"

namespace npu::frontend {

/// `[batch, time, heads * width]` as `[batch, heads, time, width]`.
static Expr splitHeads(const Expr &x, int64_t heads) {
  if (x.rank() != 3 || heads < 1)
    refuse("cannot split the shape {0} into {1} heads", str(x.shape()), heads);
  return moveAxis(x.reshape({x.size(0), x.size(1), heads, -1}), 2, 1);
}

static Expr joinHeads(const Expr &x) {
  return moveAxis(x, 1, 2).reshape({x.size(0), x.size(2), -1});
}

static Expr headsOf(Node &n, size_t input, StringRef attribute) {
  if (n[input].rank() != 4)
    return splitHeads(n[input], n.getInt(attribute));
  if (n.getInt(attribute, n[input].size(1)) != n[input].size(1))
    refuse("'{0}' does not fit the shape {1}", attribute,
           str(n[input].shape()));
  return n[input];
}

/// `contract`, where several heads of `a` share each head of `b`. They go
/// through as more rows, so that `b` is not repeated.
static Expr contractGrouped(const Expr &a, const Expr &b) {
  if (b.size(1) == 0 || a.size(1) % b.size(1) != 0)
    refuse("{0} query heads cannot share {1} key heads", a.size(1), b.size(1));
  return contract(a.reshape({a.size(0), b.size(1), -1, a.size(3)}), b)
      .reshape({a.size(0), a.size(1), a.size(2), b.size(2)});
}

/// What the masks add to the scores; null if there are none.
static Expr attentionBias(Node &n, int64_t queries, int64_t keys) {
  Expr bias;
  auto add = [&](const Expr &term) { bias = bias ? bias + term : term; };
  auto allow = [&](const Expr &mask) { add(where(mask, 0, -infinity)); };
  if (Expr mask = n.optional(3)) {
    Expr term = mask.type().isFloat()    ? mask
                : mask.type() == boolean ? where(mask, 0, -infinity)
                                         : convert(mask, float32);
    add(pad(term, -1, 0, keys - term.size(-1), -infinity));
  }
  Expr key = n.graph().iota(keys, 3, 4), query = n.graph().iota(queries, 2, 4);
  if (n.has(4)) {
    query = query + n[4].size(2);
  } else if (n.has(6)) {
    Expr lengths = convert(n[6], int32).reshape({-1, 1, 1, 1});
    query = query + (lengths - queries);
    allow(key < lengths);
  }
  if (n.getFlag("is_causal"))
    allow(key <= query);
  if (int64_t left = n.getInt("left_window_size", -1); left >= 0)
    allow(query - key <= left);
  if (int64_t right = n.getInt("right_window_size", -1); right >= 0)
    allow(key - query <= right);
  return bias;
}

/// A query that may attend to no key gives zeros.
static Expr maskedSoftmax(const Expr &scores, const Expr &bias) {
  Expr isLive = reduce(ReduceKind::Max, bias, -1) > -infinity;
  Expr weights = softmax(scores + bias, -1);
  if (isLive.isConstant() && !llvm::is_contained(isLive.values(), 0))
    return weights;
  return where(isLive, weights, 0);
}

static Exprs attention(Node &n) {
  Expr query = headsOf(n, 0, "q_num_heads");
  Expr key = headsOf(n, 1, "kv_num_heads"),
       value = headsOf(n, 2, "kv_num_heads");
  if (n.has(4)) {
    key = concat({n[4], key}, 2);
    value = concat({n[5], value}, 2);
  }
  n.ignore({"softmax_precision"});
  Expr scores = contractGrouped(query, key) *
                n.getFloat("scale", 1 / std::sqrt(query.size(3)));
  double cap = n.getFloat("softcap", 0);
  Expr capped = cap > 0 ? tanh(scores * (1 / cap)) * cap : scores;
  Expr bias = attentionBias(n, query.size(2), key.size(2));
  Expr weights = bias ? maskedSoftmax(capped, bias) : softmax(capped, -1);
  Expr y = contractGrouped(weights, moveAxis(value, 2, 3));

  std::array stages{scores, capped, bias ? capped + bias : capped, weights};
  int64_t stage = n.getInt("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages))
    refuse("expected a qk_matmul_output_mode from 0 to 3, got {0}", stage);
  return {n[0].rank() == 3 ? joinHeads(y) : y, key, value, stages[stage]};
}

static Expr rotaryEmbedding(Node &n) {
  Expr x = headsOf(n, 0, "num_heads");
  int64_t width = n.getInt("rotary_embedding_dim", 0);
  width = width == 0 ? x.size(3) : width;
  if (width < 0 || width % 2 != 0)
    refuse("cannot rotate {0} elements in pairs", width);
  int64_t half = width / 2;
  auto table = [&](size_t input) {
    Expr rows = n.has(3) ? take(n[input], 0, n[3]) : n[input];
    return unsqueeze(slice(rows, 2, {0, half}), 1);
  };
  Expr cosine = table(1), sine = table(2);
  bool interleaved = n.getFlag("interleaved");
  Expr real = slice(x, 3, {0, half, interleaved ? 2 : 1});
  Expr imaginary =
      slice(x, 3, interleaved ? Span{1, half, 2} : Span{half, half});
  Expr rotated = stack({real * cosine + imaginary * -sine,
                        real * sine + imaginary * cosine},
                       interleaved ? 4 : 3)
                     .reshape({x.size(0), x.size(1), x.size(2), width});
  Expr y = concat({rotated, slice(x, 3, {width, x.size(3) - width})}, 3);
  return n[0].rank() == 3 ? joinHeads(y) : y;
}

Family attentionOperators() {
  return {"Attention",
          {{"Attention", attention}, {"RotaryEmbedding", rotaryEmbedding}}};
}

} // namespace npu::frontend
