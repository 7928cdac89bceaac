"""A tiny causal language model in Optimum's layout, with rotary positions and grouped queries."""

import numpy as np
import onnx
from onnx import helper
from onnx_graph import Graph, ints, session_of

WORDS, WIDTH, HEADS, GROUPS, DEPTH, LAYERS = 96, 64, 4, 2, 16, 2
PARTS = [f"{layer}.{part}" for layer in range(LAYERS) for part in ("key", "value")]


def save(path="model.onnx", window=None, is_causal=True):
    g = Graph(opset=17)

    def dense(x, inputs, outputs, gain=1.0):
        return g.MatMul(x, g.weights(inputs, outputs) * np.float32(gain / inputs**0.5))

    def heads(x, count):
        split = g.Reshape(dense(x, WIDTH, count * DEPTH), ints(0, 0, count, DEPTH))
        return g.Transpose(split, perm=[0, 2, 1, 3])

    def rotate(x):
        first, second = g.Split(x, axis=3, outputs=2)
        return g.Add(g.Mul(x, cos), g.Mul(g.Concat(g.Neg(second), first, axis=3), sin))

    def cached(new, part):
        g.nodes.append(
            helper.make_node(
                "Concat", [f"past_key_values.{part}", new], [f"present.{part}"], axis=2
            )
        )
        repeated = g.Expand(
            g.Unsqueeze(f"present.{part}", ints(2)), ints(1, 1, HEADS // GROUPS, 1, 1)
        )
        return g.Reshape(repeated, ints(0, HEADS, -1, DEPTH))

    def norm(x):
        return g.LayerNormalization(x, np.ones(WIDTH, "f"))

    rates = np.float32(100.0 ** -np.linspace(0, 1, DEPTH // 2))
    angles = g.MatMul(
        g.Unsqueeze(g.Cast("position_ids", to=1), ints(1, 3)), np.tile(rates, 2)[None]
    )
    cos, sin = g.Cos(angles), g.Sin(angles)
    held, total = (
        g.Gather(g.Shape(name), np.int64(axis))
        for name, axis in [("past_key_values.0.key", 2), ("attention_mask", 1)]
    )
    rows = g.Unsqueeze(g.Range(held, total, np.int64(1)), ints(1))
    distances = g.Sub(rows, g.Range(np.int64(0), total, np.int64(1)))
    seen = g.Unsqueeze(g.Cast("attention_mask", to=9), ints(1, 2))
    if is_causal:
        seen = g.And(seen, g.GreaterOrEqual(distances, np.int64(0)))
    if window:
        seen = g.And(seen, g.Less(distances, np.int64(window)))
    mask = g.Where(seen, 0.0, np.finfo("f").min)

    x = g.Gather(g.weights(WORDS, WIDTH), "input_ids")
    for layer in range(LAYERS):
        own = norm(x)
        keys = cached(rotate(heads(own, GROUPS)), f"{layer}.key")
        values = cached(heads(own, GROUPS), f"{layer}.value")
        scores = g.MatMul(rotate(heads(own, HEADS)), g.Transpose(keys, perm=[0, 1, 3, 2]))
        mixed = g.MatMul(g.Softmax(g.Add(g.Mul(scores, 0.4), mask)), values)
        joined = g.Reshape(g.Transpose(mixed, perm=[0, 2, 1, 3]), ints(0, 0, WIDTH))
        x = g.Add(x, dense(joined, WIDTH, WIDTH))
        x = g.Add(x, dense(g.Relu(dense(norm(x), WIDTH, 256)), 256, WIDTH))
    g.nodes.append(helper.make_node("Identity", [dense(norm(x), WIDTH, WORDS, 2)], ["logits"]))

    model = g.model(["logits", *(f"present.{part}" for part in PARTS)])
    lengths = {"input_ids": "tokens", "attention_mask": "total", "position_ids": "tokens"}
    for name, length in lengths.items():
        model.graph.input.append(helper.make_tensor_value_info(name, 7, ["batch", length]))
    for part in PARTS:
        shape = ["batch", GROUPS, "past", DEPTH]
        model.graph.input.append(helper.make_tensor_value_info(f"past_key_values.{part}", 1, shape))
    onnx.save(model, path)


def text(samples, tokens, seed=0):
    return np.random.default_rng(seed).integers(0, WORDS, (samples, 1, tokens))


def float_logits(tokens, path="model.onnx"):
    """Of a whole sequence, shaped (tokens, words), from ONNX Runtime."""
    feed = {f"past_key_values.{part}": np.zeros((1, GROUPS, 0, DEPTH), "f") for part in PARTS}
    tokens = tokens.reshape(1, -1)
    feed |= {"input_ids": tokens, "attention_mask": np.ones_like(tokens)}
    feed["position_ids"] = np.arange(tokens.size)[None]
    return session_of(path).run(["logits"], feed)[0][0]
