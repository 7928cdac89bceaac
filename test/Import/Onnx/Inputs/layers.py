"""Products, windows, reductions and what is made of them."""

import numpy as np
from onnx_graph import Recipes, ints

recipe = Recipes()


@recipe
def reductions(g):
    x = g.image(2, 3, 4, 5)
    kinds = "L1 L2 LogSumExp Max Mean Min Prod Sum SumSquare"
    ties = g.integers(0, 3, 4, 9, dtype=np.float32)
    return [
        *(g.op(f"Reduce{kind}", x, ints(1, -1), keepdims=0) for kind in kinds.split()),
        g.ReduceLogSum(g.Abs(x)),
        g.ReduceSum(x, noop_with_empty_axes=1),
        g.ArgMax(ties, axis=1, select_last_index=1),
        g.ArgMin(ties, keepdims=0),
        g.CumSum(x, np.int64(3), reverse=1, exclusive=1),
        *g.TopK(ties, ints(5), outputs=2),
        *g.TopK(x, ints(2), axis=1, largest=0, outputs=2),
    ]


@recipe
def normalizations(g):
    g.opset, x = 23, g.image(2, 6, 3, 4)
    scale, bias = g.weights(6), g.weights(6)
    # Around 300, the mean of the squares less the square of the mean would lose the variance.
    far = g.Add(g.input(4, 64), 300.0)
    return [
        g.BatchNormalization(x, scale, bias, g.weights(6), np.abs(g.weights(6))),
        g.InstanceNormalization(x, scale, bias),
        g.GroupNormalization(x, scale, bias, num_groups=2),
        *g.LayerNormalization(x, g.weights(3, 4), g.weights(3, 4), axis=2, outputs=3),
        g.InstanceNormalization(g.Unsqueeze(far, ints(0)), g.weights(4), g.weights(4)),
        g.RMSNormalization(x, g.weights(4)),
        g.LpNormalization(x, axis=1),
        g.LRN(x, size=3, alpha=0.3),
        g.MeanVarianceNormalization(x),
    ]


@recipe
def windows(g):
    x, volume = g.input(2, 4, 7, 8), g.input(1, 4, 5, 6, 4)
    window = {"strides": [2, 1, 2], "pads": [1, 0, 1, 0, 1, 1]}
    return [
        g.conv(volume, 6, 2, 2, 3, 2, group=2, dilations=[2, 1, 1], **window),
        g.Conv(x, g.input(6, 2, 2, 3), g.input(6), group=2, pads=[1, 0, 0, 2], strides=[1, 2]),
        g.ConvTranspose(volume, g.weights(4, 3, 3, 2, 3), group=2, dilations=[1, 2, 2], **window),
        g.AveragePool(volume, kernel_shape=[2, 3, 2], **window),
        *g.MaxPool(x, kernel_shape=[2, 3], pads=[1, 1, 0, 1], storage_order=1, outputs=2),
        g.MaxPool(x, kernel_shape=[7, 7], pads=[3] * 4),
        g.MaxPool(g.integers(-99, 99, 1, 2, 9, dtype=np.int8), kernel_shape=[3], pads=[1, 1]),
        g.LpPool(x, kernel_shape=[2, 2], p=3),
        *(g.op(f"Global{kind}Pool", x) for kind in ("Average", "Max", "Lp")),
        g.Col2Im(g.input(1, 8, 12), ints(4, 5), ints(2, 2)),
    ]


@recipe
def products(g):
    pairs = [((2, 1, 3, 4), (5, 4, 2)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,)), ((4,), (4,))]
    a, b = g.input(2, 3, 4), g.input(2, 4, 3)
    return [
        *(g.MatMul(g.input(*left), g.input(*right)) for left, right in pairs),
        g.MatMul(g.weights(5, 3), a),
        g.Gemm(g.input(4, 3), g.weights(4, 5), g.input(3, 1), transA=1, alpha=0.5, beta=2.0),
        *(g.Einsum(a, b, equation=e) for e in ("...ij,...jk", "bij,bji->b", "aij,bjk->kab")),
        g.Einsum(a, b, g.input(3), equation="bij,bjk,k->i"),
        g.Einsum(g.input(3, 2, 3), equation="iji->ji"),
    ]


@recipe
def attention(g):
    g.opset = 23
    query, key, value = g.input(2, 4, 3, 8), g.input(2, 2, 5, 8), g.input(2, 2, 5, 6)
    mask = g.fixed(np.array([[1, 0, 1, 1, 0], [0] * 5, [1] * 5], bool))
    packed, past = g.input(2, 3, 16), g.input(2, 2, 4, 8)
    heads = {"q_num_heads": 2, "kv_num_heads": 2}
    angles, positions = (g.weights(9, 2), g.weights(9, 2)), g.integers(0, 9, 2, 3)
    return [
        g.Attention(query, key, value, mask, softcap=2.0),
        *g.Attention(packed, packed, packed, "", past, past, is_causal=1, outputs=3, **heads),
        g.RotaryEmbedding(query, *angles, positions, rotary_embedding_dim=4, interleaved=1),
        g.RotaryEmbedding(packed, *angles, positions, num_heads=4),
    ]


@recipe
def linear_attention(g):
    g.opset, heads = 27, {"q_num_heads": 4, "kv_num_heads": 2}
    query, key, value = g.input(1, 3, 12), g.input(1, 3, 6), g.input(1, 3, 4)
    gated = (g.input(1, 2, 3, 2), g.input(1, 3, 6), g.input(1, 3, 1))
    return [
        *g.LinearAttention(query, key, value, *gated, outputs=2, **heads),
        *g.LinearAttention(query, key, value, update_rule="linear", outputs=2, **heads),
    ]


@recipe
def signals(g):
    real, pairs = g.input(2, 40, 1), g.input(2, 6, 3, 2)
    windows = [g.op(f"{kind}Window", np.int64(16)) for kind in ("Blackman", "Hamming", "Hann")]
    return [
        *(g.STFT(real, np.int64(5), window) for window in windows),
        g.DFT(real, np.int64(48), onesided=1),
        g.DFT(pairs, "", np.int64(1), inverse=1),
        g.Mul(real, g.HannWindow(np.int64(5), periodic=0)),
    ]


@recipe
def recurrent(g):
    x, state, lengths = g.input(5, 3, 2), g.input(2, 3, 4), g.integers(1, 6, 3, dtype=np.int32)
    both = {"direction": "bidirectional", "hidden_size": 4}

    def weights(gates):
        return g.weights(2, 4 * gates, 2), g.weights(2, 4 * gates, 4), g.weights(2, 8 * gates)

    return [
        *g.LSTM(x, *weights(4), lengths, state, state, g.weights(2, 12), outputs=3, **both),
        g.LSTM(x, *weights(4), clip=0.8, input_forget=1, **both),
        *g.GRU(x, *weights(3), lengths, state, outputs=2, **both),
        g.GRU(x, *weights(3), linear_before_reset=1, **both),
        g.RNN(x, *weights(1), activations=["Relu", "Sigmoid"], **both),
    ]
