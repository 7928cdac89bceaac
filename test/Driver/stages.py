# Stopping at any stage and resuming, or going through npu-opt, gives the same binary.
# RUN: %python %s %t
import json
import os
from pathlib import Path

from commands import enter_scratch_folder, outputs, refuses, save_classifier, succeeds
from numpy.testing import assert_array_equal

enter_scratch_folder()
save_classifier()
calibrate = ["--calib", "calib.npz", "--terms=2"]


def binary(*flags, **options):
    succeeds("npu-compile", *flags, "-o", "model.npu", **options)
    return Path("model.npu").read_bytes()


def stats():
    succeeds("npu-run", "model.npu", "--stats", "stats.json")
    return json.loads(Path("stats.json").read_text())


direct = binary("model.onnx", "--target=micro", *calibrate)
expected = outputs("model.npu", "calib.npz")["y"]
assert {"conv", "dense"} <= {layer["name"] for layer in stats()["layers"]}
for stage in ["float", "quantized", "isa"]:
    emit = [f"--emit={stage}", "-o", f"{stage}.mlir"]
    succeeds("npu-compile", "model.onnx", "--target=micro", *calibrate, *emit)
    assert binary(f"{stage}.mlir", *(calibrate if stage == "float" else [])) == direct, stage

pipeline = "--npu-pipeline=calib=calib.npz terms=2 target=micro"
succeeds("npu-translate", "--import-onnx", "model.onnx", "-o", "0.mlir")
succeeds("npu-opt", "0.mlir", pipeline, "-o", "1.mlir")
succeeds("npu-translate", "--to-binary", "1.mlir", "-o", "opt.npu")
assert Path("opt.npu").read_bytes() == direct

# Each tool prints the layers' names, and the next one finds a layer by its name.
simple = succeeds("npu-opt", "0.mlir", "--npu-simplify").stdout
choice = "--npu-quantize=calib=calib.npz terms=1 layer={dense:terms=2}"
quantized = succeeds("npu-opt", choice, input=simple).stdout
assert all("npu.layer" in line for line in quantized.splitlines() if " = npu." in line)
Path("piped.mlir").write_text(quantized)
chosen = ["--calib=calib.npz", "--terms=1", "--layer=dense:terms=2"]
assert binary("piped.mlir") == binary("model.onnx", *chosen)

tile = ["--npu-legalize", "--npu-plan", "--npu-tile"]
Path("tiled.mlir").write_text("\ufeff" + succeeds("npu-opt", "quantized.mlir", *tile).stdout)
assert binary("tiled.mlir") == direct


def one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


assert binary("model.onnx", "--target=micro", *calibrate, preexec_fn=one_core) == direct

# A quantized model keeps its results on another target.
binary("quantized.mlir", "--target=server", "--devices=2", "--split=latency", "--set=clock_mhz=5")
assert (stats()["clock_mhz"], len(stats()["devices"])) == (5, 2)
assert_array_equal(outputs("model.npu", "calib.npz")["y"], expected)

again = succeeds("npu-compile", "quantized.mlir", "--terms=3", "-o", "model.npu")
assert "warning: quantized.mlir" in again.stderr and "quantized already" in again.stderr
refuses("cannot go back from isa to float", "npu-compile", "isa.mlir", "--emit=float", "-o", "-")
