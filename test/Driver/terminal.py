# What npu-compile prints.
# RUN: %python %s %t
import json
import re
from pathlib import Path

from commands import enter_scratch_folder, save_classifier, succeeds

enter_scratch_folder()
save_classifier()
compile_model = ["npu-compile", "model.onnx", "-o", "model.npu"]

done = succeeds(*compile_model, "--calib=calib.npz", "--print-layers", "--accuracy=accuracy.json")
accuracy = json.loads(Path("accuracy.json").read_text())
assert done.stderr == ""
assert accuracy["db"] >= 25
assert [layer["name"] for layer in accuracy["layers"]] == ["conv", "dense"]
assert re.search(rf"^accuracy +{accuracy['db']:.1f} dB against float", done.stdout, re.MULTILINE)
assert re.search(r"^ +[\d,]+ +[\d.]+%.* dense$", done.stdout, re.MULTILINE)

done = succeeds(*compile_model, "--calib=random")
assert "dB" not in done.stdout and "random data" in done.stdout
