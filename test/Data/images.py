# Folders of images, against Pillow.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, refuses, save_echo
from numpy.testing import assert_allclose, assert_array_equal
from pictures import read
from PIL import Image

enter_scratch_folder()
random = np.random.default_rng(0)

folder = Path("mes images à lire")
(folder / "inner.png").mkdir(parents=True)
(folder / "Thumbs.db").write_text("stray")
(folder / "._1.png").write_text("stray")
expected = []
for name, mode in {"1.png": "RGB", "2.PNG": "RGBA", "3.png": "P", "10.png": "L"}.items():
    image = Image.fromarray(random.integers(0, 256, (6, 8, 3), np.uint8)).convert(mode)
    image.save(folder / name)
    expected.append(np.asarray(image.convert("RGB")))
pixels = np.stack(expected)[:, None]
planes = np.moveaxis(pixels, -1, 2)

assert_array_equal(read(folder, [1, 6, 8, 3], dtype="uint8"), pixels)
assert_allclose(read(folder, ["n", 3, "h", "w"], "--image-size=6x8"), planes / 255, atol=1e-6)
flags = ["--image-range=255", "--image-mean=1,2,3", "--image-std=4", "--image-channels=bgr"]
wanted = (planes[:, :, ::-1] - np.reshape([1, 2, 3], (3, 1, 1))) / 4
assert_allclose(read(folder, [1, 3, 6, 8], *flags), wanted, atol=1e-5)
assert_array_equal(read(folder, [1, 1, 6, 8], dtype="uint8")[3, 0, 0], planes[3, 0, 0])

Path("large").mkdir()
small = Image.fromarray(random.integers(0, 256, (5, 8, 3), np.uint8))
small.resize((128, 80), Image.Resampling.BICUBIC).save("large/photo.JPEG", subsampling=0)
photo = Image.open("large/photo.JPEG")
for crop, part in {
    0: photo,
    1: photo.crop((24, 0, 104, 80)),
    0.5: photo.crop((44, 20, 84, 60)),
}.items():
    got = read("large", [1, 20, 20, 3], f"--image-crop={crop}", dtype="uint8")[0, 0]
    wanted = np.int32(part.resize((20, 20), Image.Resampling.BICUBIC))
    assert np.abs(got - wanted).mean() < 1, crop

run = ["npu-run", "echo.npu", "--input", folder]
refuses("one for each of the model's channels (3), not 2", *run, "--image-mean=1,2")
refuses("--image-std and --image-range must be above 0", *run, "--image-std=0")
refuses("--image-mean must be finite", *run, "--image-mean=nan")
refuses("--image-crop must be from 0 to 1", *run, "--image-crop=224")
refuses("--image-size is 9x9, but the model takes", *run, "--image-size=9")
np.save("pixels.npy", pixels)
refuses("are for a folder of images", *run[:3], "pixels.npy", "--image-mean=1")
(folder / "2.PNG").write_text("not a picture")
refuses("2.PNG: not a PNG, JPEG, WebP, TIFF, BMP, GIF or PNM image", *run)
refuses("the folder has no images", *run[:3], folder / "inner.png")
for shape, message in [([1, 3, "h", "w"], "with --image-size"), ([1, 10], "not images of")]:
    save_echo("echo.onnx", x=shape)
    refuses(message, "npu-compile", "echo.onnx", "--calib", "large", "-o", "echo.npu")
