# The demo's model runs on the RTL, with the emulator's bits and the model's cycles.
# RUN: %python %s %t %root/examples/fashion
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, model, outputs, refuses, succeeds
from onnx import helper, save

sys.path.append(sys.argv[2])
from prepare import prepare

enter_scratch_folder()
prepare(Path())
np.savez("few.npz", image=np.load("test.npz")["image"][:3])
COMPILE = ("npu-compile", "model.onnx", "--calib=calib.npz", "--target=micro", "-o", "model.npu")
RUN = ("npu-run", "model.npu", "--input=few.npz", "--engine=rtl")
succeeds(*COMPILE)

(want,) = outputs("model.npu", "few.npz", "--stats=stats.json").values()
assert "rtl_cycles" not in json.loads(Path("stats.json").read_text())
(got,) = outputs("model.npu", "few.npz", "--engine=rtl", "--stats=stats.json").values()
stats = json.loads(Path("stats.json").read_text())
assert np.array_equal(got, want) and abs(stats["rtl_cycles"] / stats["cycles"] - 1) < 0.02

# A target that has been built needs Verilator no more, and another says what to install.
tools = {**os.environ, "PATH": str(Path(shutil.which("npu-run")).parent)}
assert f"on the RTL   {stats['rtl_cycles']:,} cycles" in succeeds(*RUN, env=tools).stdout
refuses("apt install verilator", *RUN, env={**tools, "XDG_CACHE_HOME": os.path.abspath("cache")})

refuses("--waveform needs --engine rtl", *RUN[:3], "--waveform=run.fst")
refuses("--engine rtl needs samples", "npu-run", "model.npu", "--engine=rtl")
for flag, message in [
    ("--devices=2", "the RTL has no links, and the target has 2 devices"),
    ("--set=dram_bytes_per_cycle=256", "a `dram_bytes_per_cycle` of up to 128, not 256"),
]:
    succeeds(*COMPILE, "--terms=1", flag)
    refuses(message, *RUN)

np.savez("calib.npz", x=np.linspace(-3, 3, 256, dtype=np.float32).reshape(32, 8))
save(model([helper.make_node("Sin", ["x"], ["y"], "wave")], {"x": [8]}, ["y"]), "model.onnx")
succeeds(*COMPILE, "--min-db=90")
shutil.copy("calib.npz", "few.npz")
refuses("(`vector` of layer 'wave'): the RTL has no `sin`", *RUN)
