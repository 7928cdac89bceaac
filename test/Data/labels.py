# Lists of labels as people save them.
# RUN: %python %s %t
import json
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, refuses, save_echo, succeeds

enter_scratch_folder()
save_echo("echo.onnx", x=[1, 4])
succeeds("npu-compile", "echo.onnx", "-o", "echo.npu")
np.save("scores.npy", np.eye(4)[[2, 0, 3, 3]])
run = ["npu-run", "echo.npu", "--input", "scores.npy", "--stats", "stats.json", "--labels"]


def accepts(path):
    succeeds(*run, path)
    assert json.loads(Path("stats.json").read_text())["top1"] == 0.75


labels = np.array([2, 0, 3, 1])
for array in [labels, labels.astype(">f4"), labels.astype("u1")[:, None]]:
    np.save("labels.npy", array)
    accepts("labels.npy")
np.savetxt("labels.txt", labels)
accepts("labels.txt")
for text in [
    "2\n0\n3\n1",
    "label\r2\r0\r3\r1\r",
    "\ufeff# classes\r\n2 \r\n\r\n0 # zero\r\n\t3\r\n1\r\n\r\n",
    'file,class\nimg10.jpg,1\n"img 1.JPG";2\nimg2.png\t0\nimg3.jpg 3\n',
]:
    Path("labels.txt").write_bytes(text.encode())
    accepts("labels.txt")

for text, message in {
    "2\ncat\n": "labels.txt: line 2: expected a class number, alone or after an image's name, not 'cat'",
    "2 0 3 1\n": "line 1: expected a class number",
    "2\n0.5\n": "line 2: expected a class number",
    "a.jpg 2\n0\n": "line 2: name an image on every line or on none",
    "# nothing\n": "the file has no labels",
}.items():
    Path("labels.txt").write_text(text)
    refuses(message, *run, "labels.txt")
np.save("labels.npy", np.eye(4))
refuses("for one-hot labels, save their argmax", *run, "labels.npy")
