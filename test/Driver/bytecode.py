# MLIR's bytecode gives the binary that its text gives, at each stage and under any name.
# RUN: %python %s %t
from pathlib import Path

from commands import enter_scratch_folder, refuses, save_classifier, succeeds

enter_scratch_folder()
save_classifier()
flags = ["--calib=calib.npz", "--terms=2"]
succeeds("npu-compile", "model.onnx", *flags, "-o", "direct.npu")
for stage, name in {"float": "m.mlirbc", "quantized": "m.bc", "isa": "m.mlirbc"}.items():
    succeeds("npu-compile", "model.onnx", *flags, "--emit", stage, "-o", "m.mlir")
    succeeds("npu-opt", "m.mlir", "--emit-bytecode", "-o", name)
    succeeds("npu-compile", name, *flags, "-o", "m.npu")
    assert Path("m.npu").read_bytes() == Path("direct.npu").read_bytes(), stage

Path("cut.mlirbc").write_bytes(Path("m.mlirbc").read_bytes()[:200])
refuses("cut.mlirbc: ", "npu-compile", "cut.mlirbc", "-o", "m.npu")
