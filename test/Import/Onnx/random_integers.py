# Seeded random chains of int64 operators give the results of Python's integers, and fail exactly when
# one of those passes 32 bits. A wrong range would drop a check, or the wrapping of a narrow type.
# For a longer search, raise the count, which is the last argument.
# RUN: rm -rf %t && %python %s %build/test/run-float %t 400
import operator
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper
from onnx_graph import Graph, ints

NARROW = (np.int8, np.uint8, np.int16, np.uint16, np.int32)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


BINARY = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": quotient,
    "Mod": operator.mod,
    "Min": min,
    "Max": max,
    "BitwiseAnd": operator.and_,
    "BitwiseOr": operator.or_,
    "BitwiseXor": operator.xor,
}


def widened(g, x):
    return g.Cast(x, to=TensorProto.INT64)


def operand(g, pick):
    """Two values at the ends of a narrow type, or a constant."""
    dtype = pick(NARROW)
    info = np.iinfo(dtype)
    if pick([False, True]):
        values = [pick([1, -1]) * (2 ** pick(range(31)) - pick([0, 1]) or 1) for _ in range(2)]
        return ints(*values), values
    values = [pick([info.min, info.max, info.max, 1]) for _ in range(2)]
    return widened(g, g.fixed(np.array(values, dtype))), values


def step(g, pick, x, values):
    (a, b), (y, others), dtype = values, operand(g, pick), pick(NARROW)
    kind = pick([*BINARY, "Mul", "other", "other", "other", "other"])
    if kind in BINARY:
        if pick([False, True]):
            x, y, values, others = y, x, others, values
        if kind in ("Div", "Mod") and 0 in others:
            return g.op(kind, x, y), None
        return g.op(kind, x, y), list(map(BINARY[kind], values, others))
    to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return pick(
        [
            lambda: (g.Abs(x), [abs(a), abs(b)]),
            lambda: (g.Expand(g.ReduceSum(x), ints(2)), [a + b] * 2),
            lambda: (g.Expand(g.ReduceMin(x), ints(2)), [min(a, b)] * 2),
            lambda: (g.Where(g.fixed(np.array([True, False])), x, y), [a, others[1]]),
            lambda: (g.Pad(x, ints(1, -1), np.int64(-300)), [-300, a]),
            lambda: (g.Gather(g.Concat(x, y, axis=0), ints(2, 1)), [others[0], b]),
            lambda: (widened(g, g.Cast(x, to=to)), ints(a, b).astype(dtype).tolist()),
        ]
    )()


def make_case(seed, scratch):
    """The folder, and the right result or None for an error."""
    g, pick = Graph(samples=1), random.Random(seed).choice
    dtype = pick(NARROW)
    values = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    x = widened(g, g.fixed(np.array(values, dtype)))
    for _ in range(1 + seed % 8):
        x, values = step(g, pick, x, values)
        if values is None or not all(-(2**31) <= value < 2**31 for value in values):
            return g.save(scratch / str(seed), x), None
    return g.save(scratch / str(seed), x), values


runner, scratch, count = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
cases = [make_case(seed, scratch) for seed in range(count)]
right = [(folder, values) for folder, values in cases if values]
subprocess.run([runner, *(folder for folder, _ in right)], check=True)
for folder, values in right:
    for stage in ("imported", "simplified"):
        (got,) = np.load(folder / f"{stage}.npz").values()
        assert got.tolist() == [values], (folder, stage, got, values)

wrong = [folder for folder, values in cases if not values]
errors = subprocess.run([runner, *wrong], capture_output=True, text=True, check=False).stderr
named = errors.count("does not fit the device's") + errors.count("is divided by zero")
assert named == len(wrong) > count // 10, (named, len(wrong), errors)
