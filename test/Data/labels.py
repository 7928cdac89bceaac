# Lists of labels as people save them.
# RUN: %python %s %t
import json
from pathlib import Path

import numpy as np
import onnx
from commands import enter_scratch_folder, model, refuses, save_echo, succeeds
from onnx.helper import make_node
from PIL import Image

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
    'file,class\n"img 1.JPG";2\nimg#2.png\t0\nimg3.jpg 3\nimg10.jpg,1\n',
    "# made today\nlabel\n2#two\n0\n3\n1\n",
]:
    Path("labels.txt").write_bytes(text.encode())
    accepts("labels.txt")

for text, message in {
    "2\ncat\n": "labels.txt: line 2: expected a class number, alone or after an image's name, not 'cat'",
    "2 0 3 1\n": "line 1: expected a class number",
    "2\n0.5\n": "line 2: expected a class number",
    "a.jpg 2\n0\n": "line 2: name an image on every line or on none",
    "b.png 2\na.png 0\n": "the lines name images and are not in their order",
    "cat\ndog\n": "line 2: expected a class number",
    "# nothing\n": "the file has no labels",
}.items():
    Path("labels.txt").write_text(text)
    refuses(message, *run, "labels.txt")
np.save("labels.npy", np.eye(4))
refuses("for one-hot labels, save their argmax", *run, "labels.npy")
np.savez("labels.npz", labels)
refuses("labels cannot be in a .npz", *run, "labels.npz")

# Named labels find their images, whatever their order, folder or number.
Path("images").mkdir()
for name, scores in zip(["1.png", "2.png", "3.png", "10.png"], np.load("scores.npy"), strict=True):
    Image.fromarray(np.uint8(255 * scores.reshape(2, 2))).save(f"images/{name}")
onnx.save(model([make_node("Flatten", ["x"], ["y"])], {"x": [1, 1, 2, 2]}, ["y"]), "flat.onnx")
succeeds("npu-compile", "flat.onnx", "-o", "flat.npu")
run = ["npu-run", "flat.npu", "--input", "images", "--stats", "stats.json", "--labels"]
Path("labels.txt").write_text("val/10.png 1\nabsent.png 0\n2.png 0\nval\\1.png 2\n3.png 3\n")
accepts("labels.txt")
for text, message in {
    "1.png 2\n2.png 0\n3.png 3\n4.png 1\n": "no line names the image '10.png'",
    "1.png 2\n2.png 0\n2.png 3\n10.png 1\n": "the image '2.png' is listed twice",
}.items():
    Path("labels.txt").write_text(text)
    refuses(message, *run, "labels.txt")
