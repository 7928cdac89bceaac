# Each pass of the back end runs alone on the printed output of the one before, to the binary that
# npu-compile makes. It does nothing to a module that is past its stage.
# RUN: %python %s %t
from pathlib import Path

from commands import enter_scratch_folder, save_classifier, succeeds

enter_scratch_folder()
save_classifier()
flags = ["--calib=calib.npz", "--terms=1", "--target=micro", "--devices=2"]
succeeds("npu-compile", "model.onnx", *flags, "--emit=quantized", "-o", "quantized.mlir")


def binary(text):
    Path("stage.mlir").write_text(text)
    succeeds("npu-compile", "stage.mlir", "-o", "model.npu")
    return Path("model.npu").read_bytes()


def run(text, *passes):
    return succeeds("npu-opt", *[f"--npu-{name}" for name in passes], input=text).stdout


text = Path("quantized.mlir").read_text()
direct = binary(text)
done = []
early = ["check-program-size", "partition", "fuse-bands", "legalize"]
for name in [*early, "plan", "tile", "allocate", "schedule"]:
    text = run(text, name)
    done.append(name)
    if name not in early:
        assert run(text, *done) == run(text), name
        assert binary(text) == direct, name
assert "isa.unscheduled" not in text
