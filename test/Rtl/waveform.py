# A state lasts from run to run on the RTL, and the first run's signals are written.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, model, outputs, succeeds
from onnx import helper, save

enter_scratch_folder()
nodes = [
    helper.make_node("Add", ["x", "before"], ["after"]),
    helper.make_node("Neg", ["after"], ["y"]),
]
save(model(nodes, {"x": [1, 4], "before": [1, 4]}, ["y", "after"]), "model.onnx")
steps = np.random.default_rng(0).normal(size=(16, 1, 4)).astype(np.float32)
np.savez("steps.npz", x=steps)
tiny = [f"--set={key}" for key in ("units=1", "lanes=1", "vector_lanes=2", "stages=1")]
flags = ("--calib=steps.npz", "--state=after=before", "--set=dram_bytes_per_cycle=1", *tiny)
succeeds("npu-compile", "model.onnx", *flags, "-o", "model.npu")

got = outputs("model.npu", "steps.npz", "--engine=rtl", "--waveform=run.fst")["y"]
assert np.allclose(got, -steps.cumsum(0), atol=0.1)
assert (
    b"fstWriter" in Path("run.fst").read_bytes()[:330] and Path("run.fst").stat().st_size > 10_000
)
