// Attention and rotary position embeddings.
#include "Onnx/Operators/Attention.h"

namespace npu::frontend {

Expr splitHeads(const Expr &x, int64_t heads) {
  if (x.rank() != 3 || heads < 1)
    refuse("cannot split the shape {0} into {1} heads", str(x.shape()), heads);
  return moveAxis(x.reshape({x.size(0), x.size(1), heads, -1}), 2, 1);
}

Expr joinHeads(const Expr &x) {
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

Expr contractGrouped(const Expr &a, const Expr &b) {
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
    Expr lengths = requireWithin(n[6], {0, keys}, "lengths")
                       .retyped(int32)
                       .reshape({-1, 1, 1, 1});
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
  return where(isLive, softmax(scores + bias, -1), 0);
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

Expr rotate(const Expr &x, const Expr &cosines, const Expr &sines,
            int64_t width, bool interleaved) {
  if (width < 0 || width % 2 != 0)
    refuse("cannot rotate {0} elements in pairs", width);
  int64_t half = width / 2;
  Expr cosine = unsqueeze(slice(cosines, 2, {0, half}), 1);
  Expr sine = unsqueeze(slice(sines, 2, {0, half}), 1);
  Expr real = slice(x, 3, {0, half, interleaved ? 2 : 1});
  Expr imaginary =
      slice(x, 3, interleaved ? Span{1, half, 2} : Span{half, half});
  Expr rotated = stack({real * cosine + imaginary * -sine,
                        real * sine + imaginary * cosine},
                       interleaved ? 4 : 3)
                     .reshape({x.size(0), x.size(1), x.size(2), width});
  return concat({rotated, slice(x, 3, {width, x.size(3) - width})}, 3);
}

static Expr rotaryEmbedding(Node &n) {
  Expr x = headsOf(n, 0, "num_heads");
  int64_t width = n.getInt("rotary_embedding_dim", 0);
  auto rows = [&](size_t input) {
    return n.has(3) ? gather(n[input], 0, n[3]) : n[input];
  };
  Expr cosines = rows(1);
  Expr y = rotate(x, cosines, rows(2), width == 0 ? x.size(3) : width,
                  n.getFlag("interleaved"));
  return n[0].rank() == 3 ? joinHeads(y) : y;
}

namespace {
enum class UpdateRule : uint8_t { GatedDelta, Gated, Delta, Linear };
constexpr auto enumNames(UpdateRule) {
  return std::array{"gated_delta", "gated", "delta", "linear"};
}
} // namespace

static Expr repeatHeads(const Expr &x, int64_t heads) {
  if (heads % x.size(1) != 0)
    refuse("{0} heads cannot share {1}", heads, x.size(1));
  return repeat(x, {1, heads / x.size(1), 1, 1});
}

/// Each head's state is kept as `[value, key]`, so that it is read by rows.
static Exprs linearAttention(Node &n) {
  n.ignore({"chunk_size"});
  int64_t keyHeads = n.getInt("kv_num_heads"),
          heads = n.getInt("v_num_heads", 0);
  heads = heads == 0 ? keyHeads : heads;
  Expr query = splitHeads(n[0], n.getInt("q_num_heads"));
  query = repeatHeads(query, std::max(heads, query.size(1)));
  Expr key = repeatHeads(splitHeads(n[1], keyHeads), heads);
  Expr value = splitHeads(n[2], heads), decay, rate;
  auto rule = n.getEnum<UpdateRule>("update_rule");
  if (rule == UpdateRule::GatedDelta || rule == UpdateRule::Gated)
    decay = exp(splitHeads(n[4], heads));
  if (rule == UpdateRule::GatedDelta || rule == UpdateRule::Delta)
    rate = splitHeads(n[5], n[5].size(-1));
  Expr state =
      n.has(3)
          ? moveAxis(n[3], 2, 3)
          : n.graph().full({value.size(0), heads, value.size(3), key.size(3)},
                           0, query.type());
  checkSteps(query.size(2));
  Exprs outputs;
  for (int64_t time = 0; time < query.size(2); ++time) {
    auto now = [&](const Expr &x) { return slice(x, 2, {time, 1}); };
    if (decay)
      state = state * now(decay);
    Expr update = now(value);
    if (rate)
      update = (update - contract(now(key), state)) * now(rate);
    state = state + moveAxis(update, 2, 3) * now(key);
    outputs.push_back(contractGrouped(now(query), state));
  }
  double scale = n.getFloat("scale", 0);
  return {joinHeads(concat(outputs, 2) *
                    (scale == 0 ? 1 / std::sqrt(key.size(3)) : scale)),
          moveAxis(state, 2, 3)};
}

Family attentionOperators() {
  return {"Attention",
          {{"Attention", attention},
           {"LinearAttention", linearAttention,
            "Unrolled. Without the state after each token."},
           {"RotaryEmbedding", rotaryEmbedding}}};
}

} // namespace npu::frontend
