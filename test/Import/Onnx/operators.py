# Every operator in the manual's table agrees with ONNX Runtime, or with NumPy where that has none.
# RUN: rm -rf %t && %python %s %build/test/run-float %t %root/docs/operators.md
import re
import sys
from pathlib import Path

from Inputs import (
    classical,
    computed,
    control,
    elementwise,
    fused,
    layers,
    movement,
    qonnx,
    quantized,
    randomness,
)
from onnx_graph import build, check

runner, scratch, manual = sys.argv[1:]
recipes = elementwise.recipe | movement.recipe | layers.recipe | quantized.recipe | control.recipe
recipes |= computed.recipe | fused.recipe | classical.recipe | qonnx.recipe | randomness.recipe
cases = build(recipes, scratch)
check(runner, cases)

tested = {f"{n.domain}.{n.op_type}".lstrip(".") for g, _ in cases for n in g.nodes}
rows = re.findall(
    r"^\| ([A-Z].*?|(?:com|ai|qonnx)\..*?) \|", Path(manual).read_text(), re.MULTILINE
)
listed = {name for row in rows for name in row.split(", ")}
assert len(listed) > 150 and not listed - tested, listed - tested
