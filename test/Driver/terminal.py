# What npu-compile prints.
# RUN: %python %s %t
import json
import os
import pty
import re
import subprocess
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

# On a terminal each long step says what it is, and leaves nothing behind.
reader, terminal = pty.openpty()
subprocess.run([*compile_model, "--calib=random"], stderr=terminal, check=True)
shown = os.read(reader, 1 << 16).decode()
assert "Reading the model [" in shown and "Scheduling [" in shown and "7/8" in shown, shown
assert shown.endswith("\r\x1b[K")
