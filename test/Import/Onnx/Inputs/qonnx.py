"""QONNX. ONNX Runtime lacks it, so each operator is checked against its meaning in NumPy."""

import numpy as np
from onnx_graph import Recipes, floats

recipe = Recipes()
QONNX = {"domain": "qonnx.custom_op.general"}
ROUNDINGS = {
    "ROUND": np.rint,
    "half_even": np.rint,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "DOWN": np.trunc,
    "UP": lambda x: np.copysign(np.ceil(abs(x)), x),
    "HALF_UP": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "HALF_DOWN": lambda x: np.copysign(np.ceil(abs(x) - 0.5), x),
}


def expect(g, pairs):
    g.tolerance, g.expected = 0, [np.float32(values) for _, values in pairs]
    return [name for name, _ in pairs]


@recipe
def integers(g):
    # Eighths, so that there are ties.
    x = np.float32(g.rng.integers(-40, 40, (g.samples, 2, 30)) / 8)
    name, scale = g.input_of(x), floats(0.25, 0.5)[:, None]

    def quant(bits, low, high, zero=0.0, mode="ROUND", kind="Quant", **attributes):
        node = g.op(kind, name, scale, zero, bits, rounding_mode=mode, **(QONNX | attributes))
        return node, (ROUNDINGS[mode](np.clip(x / scale + zero, low, high)) - zero) * scale

    signs = np.where(x >= 0, scale, -scale)
    second = g.Trunc(name, 0.125, 0.0, 8.0, 0.5, 3.0, rounding_mode="ROUND", **QONNX)
    return expect(
        g,
        [
            *(quant(4.0, -8, 7, mode=mode, signed=1, narrow=0) for mode in ROUNDINGS),
            quant(3.0, -3, 3, signed=1, narrow=1, kind="IntQuant"),
            quant(3.0, 0, 7, zero=2.0, signed=0, narrow=0, domain="onnx.brevitas"),
            quant(3.0, 0, 6, signed=0, narrow=1, domain="finn.custom_op.general"),
            (g.Quant(name, scale, 0.0, 1.0, signed=1, narrow=0, **QONNX), signs),
            (g.BipolarQuant(name, scale, **QONNX), signs),
            (g.Trunc(name, 0.125, 0.0, 8.0, 6.0, **QONNX), np.floor(2 * x) / 8),
            (second, np.clip(np.rint(2 * x), -4, 3) / 2),
        ],
    )


@recipe
def small_floats_and_thresholds(g):
    name, levels = g.input(1, 2, 5, 20), np.sort(g.weights(2, 3))
    x = g.data[name]

    def nearest(magnitudes):
        values = np.concatenate([magnitudes, np.negative(magnitudes)]) / 4
        return values[abs(x[..., None] - values).argmin(-1)]

    counts = (x[..., None] >= levels[:, None, None]).sum(-1)
    scaled = {"out_scale": 2.0, "out_bias": -3.0, "out_dtype": "INT3"}
    return expect(
        g,
        [
            (
                g.FloatQuant(name, 0.25, 2.0, 1.0, 1.0, 4.0, **QONNX),
                nearest([0, 0.5, 1, 1.5, 2, 3, 4]),
            ),
            (g.FloatQuant(name, 0.25, 2.0, 0.0, 1.0, 99.0, **QONNX), nearest([0, 1, 2, 4])),
            (g.MultiThreshold(name, levels, **scaled, **QONNX), 2 * counts - 3),
        ],
    )
