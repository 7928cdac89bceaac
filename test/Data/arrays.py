# Arrays read the same however they were saved, and mistakes in them are named.
# RUN: %python %s %t
import io
import zipfile
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, fill_disk, outputs, refuses, save_echo, succeeds
from numpy.lib import format as npy
from numpy.testing import assert_array_equal

enter_scratch_folder()
save_echo("one.onnx", x=[1, 3, 4, 5])
save_echo("two.onnx", "int8", a=[1, 2], b=[3])
succeeds("npu-compile", "one.onnx", "-o", "one.npu")
succeeds("npu-compile", "two.onnx", "-o", "two.npu")
clean = np.random.default_rng(0).integers(0, 100, (6, 1, 3, 4, 5)).astype(np.float32)


def reads(path, expected=clean):
    assert_array_equal(outputs("one.npu", path)["x_out"], expected, strict=True)


def rejects(path, message, program="one.npu"):
    refuses(message, "npu-run", program, "--input", path)


for dtype in ["<f2", ">f4", ">f8", "i1", "u1", ">i2", "<u2", "<i4", ">u4", ">i8", "<u8", "g"]:
    np.savez("typed.npz", x=clean.astype(dtype))
    reads("typed.npz")
np.save("bool.npy", clean > 50)
reads("bool.npy", np.float32(clean > 50))

for array in [clean, clean[:, 0], np.asfortranarray(clean.astype(">f8"))]:
    np.save("données à lire.npy", array)
    reads("données à lire.npy")
    np.savez_compressed("packed.npz", notes=np.array(["ignored"]), x=array)
    reads("packed.npz")
np.savez("unnamed.npz", clean)
reads("unnamed.npz")
np.save("single.npy", clean[0, 0])
reads("single.npy", clean[:1])
with open("version3.npy", "wb") as file:
    npy.write_array(file, clean, version=(3, 0))
reads("version3.npy")

save_echo("batch.onnx", x=[2, 3, 4, 5])
succeeds("npu-compile", "batch.onnx", "-o", "batch.npu")
np.save("rows.npy", clean[:, 0])
assert_array_equal(outputs("batch.npu", "rows.npy")["x_out"], clean.reshape(3, 2, 3, 4, 5))
succeeds("npu-run", "one.npu", "--input", "rows.npy", "-o", "out.npy")
assert_array_equal(np.load("out.npy"), clean, strict=True)

# Free sizes are found though axes of size 1 are left out, or rows make up batches.
signals = clean.reshape(12, 30)
np.save("signals.npy", signals)
for declared, shape in [
    (["n", 1, "time"], (12, 1, 1, 30)),
    (["n", "time", 1], (12, 1, 30, 1)),
    ([1, 1, 1, "time"], (12, 1, 1, 1, 30)),
    ([4, 1, "time"], (3, 4, 1, 30)),
]:
    save_echo("free.onnx", x=declared)
    succeeds("npu-compile", "free.onnx", "--calib=signals.npy", "-o", "free.npu")
    assert_array_equal(
        outputs("free.npu", "signals.npy")["x_out"], signals.reshape(shape), strict=True
    )

np.savez("last.npz", x=np.moveaxis(clean, -3, -1))
rejects("last.npz", "last.npz: input 'x': the array is 6x1x4x5x3, but the model takes 1x3x4x5")
rejects("last.npz", "the data is channels-last and the model channels-first")
np.savez("misspelt.npz", X=clean)
rejects("misspelt.npz", "misspelt.npz: no array for the input 'x'; it has 'X'")
np.savez("complex.npz", x=clean * 1j)
rejects("complex.npz", "its elements ('<c8') are not real numbers")
np.save("empty.npy", clean[:0])
rejects("empty.npy", "empty.npy: the array is empty")
rejects("absent.npz", "absent.npz: No such file or directory")
rejects("one.onnx", "one.onnx: expected a .npz, a .npy or a folder of images")
Path("lfs.npz").write_text("version https://git-lfs.github.com/spec/v1\n")
rejects("lfs.npz", "a Git LFS pointer")

rejects("single.npy", "one unnamed array, but the model has the inputs 'a', 'b'", "two.npu")
np.savez("pair.npz", a=np.ones(2), b=np.ones(3))
np.savez("uneven.npz", a=np.ones((4, 2)), b=np.ones((5, 3)))
rejects("uneven.npz", "input 'a' has 4 samples, but 'b' has 5", "two.npu")
for value in [0.5, 128]:
    np.savez("unfit.npz", a=[[1, 2], [3, value]], b=np.ones((2, 3)))
    rejects("unfit.npz", f"'a', sample 1: the value {value} does not fit the type int8", "two.npu")

refuses("a .npy holds one array", "npu-run", "two.npu", "--input", "pair.npz", "-o", "out.npy")

for save in [np.savez, np.savez_compressed]:
    save("whole.npz", x=clean)
    whole = bytearray(Path("whole.npz").read_bytes())
    Path("cut.npz").write_bytes(whole[:-40])
    rejects("cut.npz", "cut.npz: the archive is damaged or cut short")
    whole[len(whole) // 2] ^= 1
    Path("altered.npz").write_bytes(whole)
    refuses("damaged", "npu-run", "one.npu", "--input", "altered.npz")

# A tiny file that declares a huge array.
header = io.BytesIO()
shape = (1 << 40, 1 << 40, 3, 4, 5)
npy.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": True, "shape": shape})
with zipfile.ZipFile("huge.npz", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.writestr("x.npy", header.getvalue())
rejects("huge.npz", "the array is cut short")

# A write that fails leaves the earlier result, and nothing else.
before = Path("out.npz").read_bytes(), set(Path().iterdir())
command = ["npu-run", "one.npu", "--input", "typed.npz", "-o", "out.npz"]
refuses("out.npz: File too large", *command, preexec_fn=fill_disk)
assert before == (Path("out.npz").read_bytes(), set(Path().iterdir()))
# So does one that has room for the arrays, but not for the end of the archive.
succeeds(*command[:-1], "sized.npz")
room = Path("sized.npz").stat().st_size - 1
Path("sized.npz").unlink()
refuses("out.npz: File too large", *command, preexec_fn=lambda: fill_disk(room))
assert before == (Path("out.npz").read_bytes(), set(Path().iterdir()))
