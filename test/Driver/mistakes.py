# Each mistake gets one message that names it, and leaves the earlier output alone.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, refuses, save_classifier

enter_scratch_folder()
data = save_classifier()
Path("out").write_text("earlier")


def rejects(message, *flags, model="model.onnx", **options):
    refuses(message, "npu-compile", model, "-o", "out", *flags, **options)
    assert Path("out").read_text() == "earlier"


rejects("absent.onnx: No such file or directory", model="absent.onnx")
rejects("model.onnx: quantizing needs samples of the model's inputs; give --calib")
rejects("Did you mean '--calib'?", "--calb", "calib.npz")
rejects("--emit must be one of float, quantized, isa, not 'asm'", "--emit=asm")
rejects("--split must be one of pipeline, latency, not 'rows'", "--split=rows")
rejects("--shape: expected NAME=1x3x224x224, not 'x=1,3'", "--shape=x=1,3")
rejects("cannot read the target 'egde'", "--target=egde")
rejects("unknown key `lane`; did you mean `lanes`?", "--set=lane=8")
rejects("--set: expected KEY=VALUE, not 'lanes'", "--set=lanes")
rejects("error: --devices: ", "--devices=0")

np.savez("zeros.npz", x=0 * data)
rejects("error: zeros.npz: the calibration data is nothing but zeros", "--calib=zeros.npz")
np.savez("last.npz", x=np.moveaxis(data, -3, -1))
rejects("the data is channels-last and the model channels-first", "--calib=last.npz")
data[17, 0, 1, 2, 3] = np.nan
np.savez("nan.npz", x=data)
rejects("error: nan.npz: input 'x', sample 17: NaN in calibration data", "--calib=nan.npz")

Path("bad.mlir").write_text("func.func @main() {\n  npu.nothing\n}\n")
rejects("error: bad.mlir:2:3: ", model="bad.mlir")
rejects("--inputs and --outputs are for ONNX models", "--outputs=y", model="bad.mlir")
Path("deep.mlir").write_text("module attributes {a.b = " + "[" * 100_000)
huge = "tensor<4294967296x4294967297xf32>"
Path("huge.mlir").write_text(f"func.func @main(%x: {huge}) -> {huge} {{ return %x : {huge} }}")
rejects(f"{huge}' is past the limit of 268435456 elements", "--calib=random", model="huge.mlir")
for tool in [["npu-compile"], ["npu-opt"], ["npu-translate", "--to-binary"]]:
    refuses("bad.mlir:2:3", *tool, "bad.mlir", "-o", "out")
    refuses(
        "deep.mlir: brackets are nested past the limit of 1000", *tool, "deep.mlir", "-o", "out"
    )
    assert Path("out").read_text() == "earlier"
refuses("give one of --import-onnx", "npu-translate", "--import-onnx", "--to-binary", "model.onnx")
