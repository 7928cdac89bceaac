# Compiled and emulated, integer operators give the bits of the specification's arithmetic, which is
# written here in Python's integers.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, outputs, refuses, succeeds

rng = np.random.default_rng(0)


def apply_scale(value, multiplier, shift, twice=False):
    value, multiplier, shift = (np.asarray(x).astype(object) for x in (value, multiplier, shift))
    more = np.where(value < 0, -(2**30), 2**30) * (shift > 31) * twice
    return (value * multiplier + (1 << shift >> 1) + more) >> shift


def saturated(values, dtype):
    return np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def type_of(array):
    return f"tensor<{'x'.join(map(str, array.shape))}xi{8 * array.itemsize}>"


class Function:
    """A value is its name, with the array that it should hold."""

    def __init__(self):
        self.inputs, self.lines, self.results = [], [], []

    def input(self, array):
        self.inputs.append((f"%input{len(self.inputs)}", array))
        return self.inputs[-1]

    def define(self, text, array):
        name = f"%{len(self.lines)}"
        self.lines.append(f"{name} = {text} -> {type_of(array)}")
        return name, array

    def constant(self, values, dtype):
        array = np.atleast_1d(values).astype(dtype)
        values = f"dense<{array.tolist()}> : {type_of(array)}"
        return self.define(f'"tosa.const"() <{{values = {values}}}> : ()', array)

    def shape(self, *values):
        name, count = f"%{len(self.lines)}", len(values)
        attribute = f"values = dense<{list(values)}> : tensor<{count}xindex>"
        self.lines.append(f"{name} = tosa.const_shape {{{attribute}}} : () -> !tosa.shape<{count}>")
        return name

    def op(self, kind, operands, attributes, result):
        names = ", ".join(name for name, _ in operands)
        types = ", ".join(type_of(array) for _, array in operands)
        return self.define(f"tosa.{kind} {names} {{{attributes}}} : ({types})", result)

    def rescale(self, x, multipliers, shifts, dtype, twice, zeros=(0, 0)):
        scaled = apply_scale(x[1].astype(np.int64) - zeros[0], multipliers, shifts, twice)
        constants = zip(
            (multipliers, shifts, *zeros), (np.int32, np.int8, x[1].dtype, dtype), strict=True
        )
        attributes = (
            "input_unsigned = false, output_unsigned = false, per_channel = true, scale32 = true, "
            f"rounding_mode = {'DOUBLE' if twice else 'SINGLE'}_ROUND"
        )
        operands = [x, *(self.constant(*pair) for pair in constants)]
        return self.op("rescale", operands, attributes, saturated(scaled + zeros[1], dtype))

    def check(self, *flags):
        arguments = ", ".join(f"{name}: {type_of(array)}" for name, array in self.inputs)
        names = ", ".join(name for name, _ in self.results)
        types = ", ".join(type_of(array) for _, array in self.results)
        lines = [
            f"func.func @f({arguments}) -> ({types}) {{",
            *self.lines,
            f"return {names} : {types} }}",
        ]
        Path("model.mlir").write_text("\n".join(lines))
        np.savez("data.npz", **{name[1:]: array[None] for name, array in self.inputs})
        succeeds("npu-compile", "model.mlir", "--calib", "data.npz", *flags, "-o", "m.npu")
        got = outputs("m.npu", "data.npz")
        for n, (_, want) in enumerate(self.results):
            np.testing.assert_array_equal(got[f"output{n}"].reshape(want.shape), want, f"output{n}")


def near_ties(multipliers, shifts, results, most):
    """For each channel, the values around those at which either kind of rounding turns."""
    halves = rng.integers(-results, results, (40, len(shifts))) + 0.5
    turns = [halves + way * 2.0 ** (30 - shifts) * (shifts > 31) for way in (-1, 0, 1)]
    values = np.floor(np.concatenate(turns) * 2.0**shifts / multipliers)
    limit = np.minimum(2.0 ** (shifts - 1) - 1, most)
    return np.clip(np.concatenate([values, values + 1]), -limit, limit)


def rescales():
    f, shifts = Function(), np.repeat(np.arange(2, 63), 3)
    multipliers = rng.integers(2**30, 2**31, len(shifts))
    multipliers[::3] = 2**30
    for source, to in (
        (np.int32, np.int32),
        (np.int32, np.int8),
        (np.int16, np.int16),
        (np.int8, np.int8),
        (np.int8, np.int32),
    ):
        values = near_ties(multipliers, shifts, np.iinfo(to).max, np.iinfo(source).max - 3)
        zeros = [zero * (dtype == np.int8) for zero, dtype in ((1, source), (-7, to))]
        x = f.input((values + zeros[0]).astype(source))
        f.results += [
            f.rescale(x, multipliers, shifts, to, twice, zeros) for twice in (False, True)
        ]
    byte = f.input(rng.integers(-128, 128, (64, 2), np.int8))
    f.results.append(f.rescale(byte, [2**30, 3 << 29], [10, 11], np.int32, True, (5, 0)))
    f.check()


def products():
    f, edges = Function(), [-(2**31) + 1, -65536, -1, 0, 1, 65535, 2**31 - 1]
    a = np.concatenate([np.repeat(edges, 7), rng.integers(-(2**31), 2**31, 200)])
    b = np.concatenate([np.tile(edges, 7), rng.integers(-(2**31), 2**31, 200)])
    for shift in (1, 15, 30, 31, 32, 33, 47, 63):
        small = b >> max(32 - shift, 0)
        operands = [f.input(np.int32(a)), f.input(np.int32(small)), f.constant(shift, np.int8)]
        f.results.append(f.op("mul", operands, "", apply_scale(a, small, shift).astype(np.int32)))
    f.check()


def averages():
    f = Function()
    for dtype, size, kernel, zero in (
        (np.int8, 8, 2, 3),
        (np.int8, 8, 3, 0),
        (np.int16, 24, 24, 0),
    ):
        x = f.input(
            rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (1, size, size, 16), dtype)
        )
        pad = int(kernel < size)

        def sums(image, pad=pad, kernel=kernel):
            padded = np.pad(image, [(0, 0), (pad, 0), (pad, 0), (0, 0)])
            return np.lib.stride_tricks.sliding_window_view(padded, (kernel, kernel), (1, 2)).sum(
                (4, 5)
            )

        counts = sums(np.ones(x[1].shape, np.int64))
        bits = np.ceil(np.log2(counts)).astype(np.int64)
        mean = apply_scale(sums(np.int64(x[1]) - zero), ((2**30 + 1) << bits) // counts, 30 + bits)
        attributes = (
            f"acc_type = i32, kernel = array<i64: {kernel}, {kernel}>, "
            f"pad = array<i64: {pad}, 0, {pad}, 0>, stride = array<i64: 1, 1>"
        )
        operands = [x, f.constant(zero, dtype), f.constant(-zero, dtype)]
        f.results.append(f.op("avg_pool2d", operands, attributes, saturated(mean - zero, dtype)))
    f.check("--activations", "fixed16")


def resizes():
    """The first scale is interpolated in floats, and the second is too large for those."""
    f = Function()
    x = f.input(rng.integers(-128, 128, (1, 2, 2, 8), np.int8))
    for unit, step in ((6, 1), (2045, 409)):
        weights = np.array([[unit - share, share] for share in range(0, unit + 1, step)], np.int32)
        y = np.einsum("ay,bx,nyxc->nabc", weights, weights, np.int32(x[1]))
        scale, zeros = f.shape(unit, step, unit, step), f.shape(0, 0)
        types = f"{type_of(x[1])}, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>"
        text = f"tosa.resize {x[0]}, {scale}, {zeros}, {zeros} {{mode = BILINEAR}} : ({types})"
        f.results.append(f.define(text, y))
    f.check()


def layers():
    """With four terms the sums are exact, so two whole layers are."""
    f = Function()
    x = f.input(rng.integers(-128, 128, (1, 32, 32, 16), np.int8))
    attributes = (
        "acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, "
        "stride = array<i64: 1, 1>"
    )
    for _ in range(2):
        weights = f.constant(rng.integers(-127, 128, (16, 1, 1, 16)), np.int8)
        bias = f.constant(rng.integers(-9999, 9999, 16), np.int32)
        sums = (np.int32(x[1]) + 7) @ np.int32(weights[1][:, 0, 0].T) + bias[1]
        operands = [x, weights, bias, f.constant(-7, np.int8), f.constant(0, np.int8)]
        y = f.op("conv2d", operands, attributes, sums)
        x = f.rescale(y, rng.integers(2**30, 2**31, 16), np.full(16, 39), np.int8, True, (0, -7))
    f.results.append(x)
    f.check("--terms", "4", "--activations", "fixed16")


def indices():
    f = Function()
    table, rows = f.input(np.int32([[[1], [2]], [[3], [4]]])), f.input(np.int32([[1], [0]]))
    f.results.append(f.op("gather", [table, rows], "", np.int32([[[2]], [[3]]])))
    f.check()
    # This is a row of the next batch.
    np.savez("bad.npz", input0=[table[1]], input1=np.int32([[[2], [0]]]))
    refuses(
        "node 'gather_0': indices must lie from 0 to 1", "npu-run", "m.npu", "--input", "bad.npz"
    )


enter_scratch_folder()
for test in (rescales, products, averages, resizes, layers, indices):
    test()
