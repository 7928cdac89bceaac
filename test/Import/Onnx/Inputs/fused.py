"""What ONNX Runtime's optimizer and quantizers write."""

import numpy as np
from onnx import TensorProto, helper
from onnx_graph import Recipes, floats

recipe = Recipes()
ORT = {"domain": "com.microsoft"}


@recipe
def fused_products(g):
    image, rows, batches = g.input(1, 3, 5, 5), g.input(3, 6), g.input(2, 3, 4, 5)

    def conv(activation, *residual, **attributes):
        weights = g.weights(3, 3, 3, 3), g.weights(3)
        return g.FusedConv(
            image, *weights, *residual, pads=[1] * 4, activation=activation, **attributes, **ORT
        )

    def gemm(activation, **attributes):
        weights = g.weights(4, 6), g.weights(4)
        return g.FusedGemm(rows, *weights, transB=1, activation=activation, **attributes, **ORT)

    return [
        *map(conv, ["Relu", "Tanh", "Sigmoid"]),
        conv("Relu", image),
        conv("LeakyRelu", activation_params=[0.3]),
        conv("Clip", activation_params=[-1.0, 2.0]),
        conv("HardSigmoid", activation_params=[0.1, 0.4]),
        *map(gemm, ["Relu", "Softplus", "Softsign"]),
        gemm("Elu", activation_alpha=0.5, alpha=0.5, beta=2.0),
        gemm("Selu", activation_alpha=0.5, activation_gamma=2.0),
        g.FusedMatMul(batches, batches, transB=1, alpha=0.25, **ORT),
        g.FusedMatMul(batches, g.input(3, 4, 2, 6), transBatchA=1, transA=1, **ORT),
        g.FusedMatMul(g.input(3, 4, 6, 2), batches, transBatchB=1, **ORT),
        g.TransposeMatMul(rows, g.weights(3, 2), transA=1, **ORT),
    ]


@recipe
def fused_activations_and_norms(g):
    x, skip, gain, bias = g.input(2, 3, 8), g.input(2, 3, 8), g.weights(8), g.weights(8)
    full = g.SkipLayerNormalization(x, skip, gain, bias, g.weights(8), outputs=4, **ORT)
    simple = g.SkipSimplifiedLayerNormalization(x, skip, gain, bias, epsilon=0.1, outputs=4, **ORT)
    return [
        g.Gelu(x, **ORT),
        g.BiasGelu(x, bias, **ORT),
        g.FastGelu(x, **ORT),
        g.FastGelu(x, bias, **ORT),
        g.QuickGelu(x, **ORT),
        g.QuickGelu(x, alpha=1.0, **ORT),
        *full[::3],
        *simple[::3],
        g.SkipLayerNormalization(x, g.weights(3, 8), gain, **ORT),
        g.SimplifiedLayerNormalization(x, gain, epsilon=0.01),
    ]


def lengths_as_mask(g, lengths, size):
    return g.fixed(np.int32(np.arange(size) < np.array(lengths)[:, None]))


@recipe
def embeddings(g):
    tokens, segments, places = (g.integers(0, n, 2, 5, dtype=np.int32) for n in (9, 2, 7))
    shapes = [(9, 8), (7, 8), (2, 8), (8,), (8,)]
    tables, mask = [g.weights(*shape) for shape in shapes], lengths_as_mask(g, [3, 5], 5)
    stored = [g.rng.integers(0, 256, shape, np.uint8) for shape in shapes]
    steps = [0.01, 0.02, 0.03, 0.04, 0.05, *np.uint8([120, 125, 130, 100, 128])]
    return [
        *g.EmbedLayerNormalization(tokens, segments, *tables, mask, places, outputs=3, **ORT),
        *g.EmbedLayerNormalization(tokens, "", *tables[:2], "", *tables[3:], outputs=2, **ORT),
        *g.QEmbedLayerNormalization(tokens, segments, *stored, mask, *steps, outputs=2, **ORT),
    ]


@recipe
def merged_attention(g):
    x, weights = g.input(2, 5, 6), (g.weights(6, 24) / 2, g.weights(24))
    heads = {"num_heads": 2, **ORT}
    masks = [
        lengths_as_mask(g, [3, 5], 5),
        g.fixed(np.int32([3, 5])),
        g.fixed(np.int32([4, 5, 1, 2])),
        g.fixed(np.int32(g.rng.random((2, 5, 5)) < 0.5) | np.eye(5, dtype=np.int32)),
    ]
    cached = lengths_as_mask(g, [8, 7], 8), g.input(2, 2, 2, 3, 4)
    return [
        *(g.Attention(x, *weights, mask, **heads) for mask in masks),
        g.Attention(x, *weights, masks[0], mask_filter_value=-2.0, scale=0.3, **heads),
        g.Attention(x, *weights, "", "", g.input(1, 2, 5, 5), qkv_hidden_sizes=[6, 6, 12], **heads),
        *g.Attention(x, *weights, *cached, unidirectional=1, outputs=2, **heads),
    ]


@recipe
def multi_head_attention(g):
    query, key, value = g.input(2, 3, 8), g.input(2, 5, 8), g.input(2, 5, 12)
    new, past = (g.input(2, 3, 8), g.input(2, 3, 8)), (g.input(2, 2, 4, 4), g.input(2, 2, 4, 4))
    heads, mask = {"num_heads": 2, **ORT}, lengths_as_mask(g, [2, 5], 5)
    return [
        g.MultiHeadAttention(query, key, value, g.weights(28), mask, g.input(2, 1, 3, 5), **heads),
        g.MultiHeadAttention(query, key, value, "", g.fixed(np.int32([2, 4])), scale=0.2, **heads),
        g.MultiHeadAttention(query, *past, g.weights(24), **heads),
        *g.MultiHeadAttention(query, *new, "", "", "", *past, unidirectional=1, outputs=3, **heads),
    ]


def rotations(g, pairs):
    angles = 3 * g.weights(16, pairs)
    return np.cos(angles), np.sin(angles)


@recipe
def rotary(g):
    x, positions = g.input(2, 3, 16), g.integers(0, 16, 2, 3)
    part = {"num_heads": 2, "rotary_embedding_dim": 4}
    return [
        g.RotaryEmbedding(x, positions, *rotations(g, 4), **ORT),
        g.RotaryEmbedding(x, g.integers(0, 9, 1), *rotations(g, 2), interleaved=1, **part, **ORT),
        g.RotaryEmbedding(g.input(2, 2, 3, 8), positions, *rotations(g, 4), **ORT),
    ]


def grouped(g, tokens, past, lengths, *rest, packed=False, **attributes):
    """Four heads of 16 share two. The cache holds zeros after its tokens."""
    batch = len(lengths)
    new = [g.input(batch, tokens, width) for width in ([128] if packed else [64, 32, 32])]
    is_token = np.arange(past)[:, None] < np.reshape(lengths, (-1, 1, 1, 1)) - tokens
    cache = [g.input_of(g.weights(g.samples, batch, 2, past, 16) * is_token) for _ in "kv"]
    sizes = g.fixed(np.int32(lengths) - 1), np.int32(max(lengths))
    inputs = [*new, *[""] * (3 - len(new)), *(cache if past else ["", ""]), *sizes, *rest]
    return g.GroupQueryAttention(
        *inputs, num_heads=4, kv_num_heads=2, outputs=3, **attributes, **ORT
    )


@recipe
def group_query_attention(g):
    tables, turned = rotations(g, 8), {"do_rotary": 1}
    return [
        *grouped(g, 5, 0, [5, 5], *tables, **turned),
        *grouped(g, 1, 4, [5, 5], *tables, packed=True, rotary_interleaved=1, **turned),
        *grouped(g, 3, 4, [7], *tables, g.integers(0, 16, 1, 3), **turned),
        *grouped(g, 3, 4, [7], local_window_size=2, softcap=2.0, scale=0.4),
        *grouped(g, 3, 4, [7], "", "", "", g.input(1, 4, 3, 7), g.weights(4)),
        *grouped(g, 4, 0, [4], smooth_softmax=1),
        *grouped(g, 4, 0, [4], causal=0),
    ]


@recipe
def group_query_attention_in_a_buffer(g):
    tables = rotations(g, 8)
    return [
        *grouped(g, 1, 8, [3, 6], *tables, do_rotary=1),
        *grouped(g, 3, 8, [3], *tables, do_rotary=1),
        *grouped(g, 2, 8, [5]),
    ]


@recipe
def weights_in_blocks(g):
    x, rows = g.input(2, 3, 40), g.integers(-6, 6, 2, 3)

    def packed(*shape):
        return g.rng.integers(0, 256, shape, np.uint8)

    def product(bits, *rest):
        sizes = {"K": 40, "N": 5, "bits": bits, "block_size": 16}
        return g.MatMulNBits(x, packed(5, 3, 2 * bits), g.weights(5, 3), *rest, **sizes, **ORT)

    def nibbles(name, kind, low, *shape):
        values = g.rng.integers(low, low + 16, shape).ravel().tolist()
        g.initializers.append(helper.make_tensor(name, kind, shape, values))
        return name

    def gather(table, *zeros, **attributes):
        return g.GatherBlockQuantized(
            table, rows, g.weights(6, 3), *zeros, block_size=16, **attributes, **ORT
        )

    sizes = {"K": 40, "N": 6, "block_size": 16}
    return [
        *map(product, [2, 4, 8]),
        product(4, packed(5, 2), "", g.weights(5)),
        product(8, packed(5, 3)),
        product(4, g.weights(5, 3)),
        *(
            g.MatMulBnb4(x, packed(120), g.weights(15), quant_type=n, **sizes, **ORT)
            for n in (0, 1)
        ),
        gather(nibbles("signed", TensorProto.INT4, -8, 6, 40)),
        gather(nibbles("unsigned", TensorProto.UINT4, 0, 6, 40)),
        gather("unsigned", nibbles("zeros", TensorProto.UINT4, 0, 6, 3)),
        gather(packed(6, 24)),
        gather(packed(6, 24), packed(6, 2)),
        gather(packed(6, 48), bits=8),
    ]


@recipe
def integer_products(g):
    q, weights = (
        g.integers(0, 255, 2, 5, 6, dtype=np.uint8),
        g.rng.integers(0, 255, (6, 12), np.uint8),
    )
    scales, zeros = np.abs(g.weights(12)) / 100, g.rng.integers(100, 150, 12, np.uint8)
    mask, zero = lengths_as_mask(g, [3, 5], 5), np.uint8(120)
    return [
        g.MatMulIntegerToFloat(q, weights, 0.01, scales, zero, zeros, g.weights(12), **ORT),
        g.QAttention(
            q, weights, g.weights(12), 0.01, scales, mask, zero, zeros, num_heads=2, **ORT
        ),
    ]


@recipe
def products_that_round_their_own_input(g):
    # ONNX Runtime rounds the neurons to 8 bits, and the importer does not.
    g.tolerance = 0.03

    def stored(*shape):
        columns = (*shape[:-2], shape[-1])
        scales = np.float32(g.rng.uniform(0.002, 0.004, columns))
        return g.rng.integers(0, 255, shape, np.uint8), scales, np.full(columns, 128, np.uint8)

    first, second = stored(2, 6, 16), stored(2, 4, 16)
    inputs = [first[0], second[0], g.weights(2, 32), *[""] * 4, *first[1:], *second[1:]]
    both = {"hidden_size": 4, "direction": "bidirectional"}
    return [
        g.DynamicQuantizeMatMul(g.input(3, 6), *stored(6, 5), g.weights(5), **ORT),
        *g.DynamicQuantizeLSTM(g.input(3, 2, 6), *inputs, outputs=3, **both, **ORT),
    ]


@recipe
def quantized_with_channels_last(g):
    # A sum that is nearly a tie may round the other way.
    g.tolerance = 1
    image = (g.integers(0, 255, 1, 4, 4, 2, dtype=np.uint8), 0.02, np.uint8(120))
    other = (g.integers(0, 255, 1, 4, 4, 2, dtype=np.uint8), 0.03, np.uint8(90))
    filters = (g.rng.integers(0, 255, (3, 2, 2, 2), np.uint8), floats(0.01), np.uint8([128]))
    out = (0.1, np.uint8(100))
    return [
        g.QLinearConv(*image, *filters, *out, channels_last=1, **ORT),
        g.NhwcMaxPool(image[0], kernel_shape=[2, 2], strides=[2, 1], **ORT),
        g.QLinearWhere(g.integers(0, 2, 1, 4, 4, 2, dtype=bool), *image, *other, *out, **ORT),
    ]
