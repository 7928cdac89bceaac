# RUN: %python %s %t
"""Segmented mode (U8) packs short rows into vectors, and takes ragged segments."""

import json
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, outputs, succeeds

ROWS, LENGTH = 1000, 5
BYTE = "!npu.fixed<si8, 0>"
DATA = f"tensor<{ROWS * LENGTH}x{BYTE}>"


def run(body, results):
    """The result and the cycles of a function from `%x` to `%y`."""
    result = f"tensor<{results}xf32>"
    Path("model.mlir").write_text(
        f"func.func @main(%x: {DATA}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"
    )
    succeeds("npu-compile", "model.mlir", "-o", "model.npu")
    got = outputs("model.npu", "x.npy", "--stats", "stats.json")["output0"][0]
    return got, json.loads(Path("stats.json").read_text())["cycles"]


def packed():
    rows, sums = f"tensor<{ROWS}x{LENGTH}x{BYTE}>", f"tensor<{ROWS}x1xf32>"
    return f"""%rows = npu.reshape %x : ({DATA}) -> {rows}
        %sums = npu.reduce sum %rows : ({rows}) -> {sums}
        %y = npu.reshape %sums : ({sums}) -> tensor<{ROWS}xf32>"""


def row_by_row():
    """With the data on chip first, so that only the reductions differ."""
    row, one = f"tensor<{LENGTH}x{BYTE}>", "tensor<1xf32>"
    lines = [f"%near = npu.elementwise copy %x : ({DATA}) -> {DATA}"]
    for n in range(ROWS):
        lines += [
            f"%r{n} = npu.slice %near offsets [{n * LENGTH}] steps [1] : ({DATA}) -> {row}",
            f"%s{n} = npu.reduce sum %r{n} : ({row}) -> {one}",
        ]
    sums, whole = ", ".join(f"%s{n}" for n in range(ROWS)), f"tensor<{ROWS}xf32>"
    lines += [
        f"%far = npu.concat {sums} axis 0 : ({', '.join([one] * ROWS)}) -> {whole}",
        f"%y = npu.elementwise copy %far : ({whole}) -> {whole}",
    ]
    return "\n".join(lines)


enter_scratch_folder()
x = np.random.default_rng(0).integers(-128, 128, (1, ROWS * LENGTH)).astype(np.float32)
np.save("x.npy", x)

(quick, few), (slow, many) = run(packed(), ROWS), run(row_by_row(), ROWS)
np.testing.assert_array_equal(quick, x.reshape(ROWS, LENGTH).sum(1))
np.testing.assert_array_equal(slow, quick)
assert 4 * few <= many, (few, many)

lengths = [1, 31, 2, 4000, 33, 1, 932]
ragged, _ = run(f"%y = npu.segment_reduce max %x {lengths} : ({DATA}) -> tensor<7xf32>", 7)
np.testing.assert_array_equal(ragged, np.maximum.reduceat(x[0], np.cumsum([0, *lengths[:-1]])))
