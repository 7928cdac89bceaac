# No tool writes over what it reads, and none that fails has replaced its main output.
# RUN: %python %s %t
import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
from commands import classifier, enter_scratch_folder, fill_disk, refuses, succeeds
from PIL import Image

enter_scratch_folder()
network, data = classifier()
onnx.save(network, "model.onnx", save_as_external_data=True, location="model.bin", size_threshold=0)
np.save("x.npy", data)
Path("mine.yaml").write_text("lanes: 16\n")
Path("images").mkdir()
Image.new("RGB", (8, 8), "orange").save("images/1.png")
compile_model = ["npu-compile", "model.onnx", "--calib=images", "--target=mine.yaml", "--terms=1"]
run = ["npu-run", "model.npu", "--input=images"]
succeeds(*compile_model, "-o", "model.npu")
succeeds("npu-translate", "--from-binary", "model.npu", "-o", "model.mlir")
Path("out").write_text("earlier")
Path("link").symlink_to("out")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def loses_nothing(message, *words, **options):
    before = contents()
    refuses(message, *words, **options)
    assert contents() == before, words


for path in ["./model.onnx", "model.bin", "mine.yaml", "images/1.png"]:
    loses_nothing(f"cannot write {path}: it is an input", *compile_model, "-o", path)
for path in ["model.npu", "images/1.png"]:
    loses_nothing(f"cannot write {path}: it is an input", *run, "-o", path)
loses_nothing("it is an input", "npu-translate", "--import-onnx", "model.onnx", "-o", "model.onnx")

loses_nothing("link: it is named for two outputs", *compile_model, "-o", "out", "--report=link")
loses_nothing("./new: it is named for two outputs", *run, "--stats=new", "--trace=./new")
loses_nothing("absent/page: No such file", *compile_model, "-o", "out", "--report=absent/page")
loses_nothing("No space left", *compile_model, "-o", "out", "--report=/dev/full")
loses_nothing("No space left", *run, "-o", "out", "--stats=/dev/full")
loses_nothing("arrays can be written only to a file", *run, "-o", "-")
for command in [
    compile_model,
    ["npu-run", "model.npu", "--input=x.npy", "--allow-saturation"],
    ["npu-opt", "model.mlir"],
    ["npu-translate", "--from-binary", "model.npu"],
]:
    loses_nothing("out: File too large", *command, "-o", "out", preexec_fn=fill_disk)

# A link stays a link, and a private file private.
Path("out").chmod(0o600)
for command in [compile_model, run]:
    Path("out").write_text("earlier")
    succeeds(*command, "-o", "link")
    assert Path("link").is_symlink() and Path("out").read_bytes() != b"earlier"
    assert Path("out").stat().st_mode & 0o777 == 0o600

with open("log", "w") as log:
    print("first", file=log, flush=True)
    subprocess.run(["npu-run", "model.npu", "--stats=/dev/stdout"], stdout=log, check=True)
assert "cycles" in json.loads(Path("log").read_text().removeprefix("first"))
