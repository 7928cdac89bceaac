# The order of a folder's images, class subfolders and their labels, and batches.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
import onnx
from commands import enter_scratch_folder, model, refuses, succeeds
from numpy.testing import assert_array_equal
from onnx.helper import make_node
from pictures import read
from PIL import Image

enter_scratch_folder()


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.uint8(pixels)).save(path)


def order_of(folder, names):
    """Saves an image under each name, and checks that they are read in that order."""
    for level, name in enumerate(names, 1):
        save(f"{folder}/{name}", np.full((4, 4), level))
    levels = read(folder, [1, 1, 4, 4], dtype="uint8")[:, 0, 0, 0, 0]
    assert_array_equal(levels, range(1, len(names) + 1))
    done = succeeds("npu-run", "echo.npu", "--input", folder, "--names", "-")
    assert done.stdout.splitlines() == names, done.stdout
    return done.stderr


flat = ["0.png", "01.png", "1.png", "2.png", "003.png", "10.png", "a9_100.png", "a010_2.png"]
assert "warning" not in order_of("flat", flat)
save("flat/small/1.png", np.zeros((4, 4)))
Path("flat/notes.txt").touch()
skipped = "flat: skipped 2 files (hidden, not an image, or in a subfolder beside the images): 'notes.txt', 'small/1.png'"
assert skipped in order_of("flat", flat)
assert skipped in succeeds("npu-compile", "echo.onnx", "--calib=flat", "-o", "echo.npu").stderr
order_of("nested", ["Zebra/1.png", "ant/2.png", "ant/10.png", "ant/deep/1.png", "ant-lion/1.png"])
Path("nested/ant/again").symlink_to("..")
refuses("'ant/again/' is a link to a folder that holds it", "npu-run", "echo.npu", "--input=nested")
np.save("array.npy", np.ones((4, 4)))
refuses("--names is for a folder", "npu-run", "echo.npu", "--input=array.npy", "--names=names.txt")

# A batch takes images in turn, and the last one is filled with the first images.
for shape, flags in [([5, 1, 4, 4], []), ([5, 4, 4], []), ([5, "h", "w", 3], ["--image-size=4"])]:
    batches = read("flat", shape, *flags, dtype="uint8").reshape(2, 5, -1)
    assert_array_equal(batches[..., 0], [[1, 2, 3, 4, 5], [6, 7, 8, 1, 2]])
assert "last 2 rows repeat the first" in succeeds("npu-run", "echo.npu", "--input=flat").stderr


def classify(folder, *flags, batch=1, classes=4):
    """Runs a model whose scores are an image's pixels."""
    flatten = make_node("Flatten", ["x"], ["y"])
    onnx.save(model([flatten], {"x": [batch, 1, 2, classes // 2]}, ["y"]), "scores.onnx")
    succeeds("npu-compile", "scores.onnx", "-o", "scores.npu")
    done = succeeds("npu-run", "scores.npu", "--input", folder, *flags)
    return done.stdout + done.stderr


def save_answers(folder, answers, classes=4):
    for name, answer in answers.items():
        save(f"{folder}/{name}", 255 * np.eye(classes)[answer].reshape(2, -1))


# An empty subfolder is a class too, and a hidden one is not.
save_answers(
    "pets", {"cat/1.png": 1, "cat/2.png": 0, "dog/1.png": 2, "eel/1.png": 3, ".old/1.png": 0}
)
Path("pets/bird").mkdir()
for batch in (1, 2, 3):
    assert "top-1        75.00% (3 of 4)" in classify("pets", batch=batch)
printed = classify("pets", classes=6)
assert "%" not in printed.split("target")[0]
assert (
    "no top-1 without --labels: it has 4 subfolders, and the first output has 6 classes" in printed
)

labels = Path("labels.txt")
labels.write_text("val/eel/1.png 3\ndog\\1.png 2\n./cat/1.png 1\n2.png 0\nfox/1.png 0\n")
assert "(4 of 4)" in classify("pets", "--labels", labels, batch=3)
for text, message in {
    "1.png 1\n2.png 0\n": "'1.png' may be 'cat/1.png' or 'dog/1.png'",
    "cat/1.png 1\ncat/2.png 0\nfox/1.png 2\n": "no line names the image 'dog/1.png'",
    "1\n0\n2\n3\n1\n0\n": "expected 4 labels, one for each image, but it has 6",
}.items():
    labels.write_text(text)
    refuses(message, "npu-run", "scores.npu", "--input=pets", "--labels", labels)

# Numbers count as letters, as in training, unless they name only some of the classes.
save_answers("all", {f"{name}/1.png": n for n, name in enumerate(sorted(map(str, range(12))))}, 12)
printed = classify("all", classes=12)
assert "(12 of 12)" in printed and "'10' comes before '2'" in printed
save_answers("some", {"3/1.png": 3, "11/1.png": 11}, 12)
assert "(2 of 2)" in classify("some", classes=12)
