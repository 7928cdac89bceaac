# Each format of image gives the pixels that Pillow gives, at the file's own depth.
# RUN: %python %s %t
import io
import shutil
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, refuses
from numpy.testing import assert_allclose, assert_array_equal
from pictures import deep_png, read, tiled_tiff
from PIL import Image

enter_scratch_folder()
random = np.random.default_rng(0)
SIZE = (18, 21)
COLOUR, GREY = [1, *SIZE, 3], [1, *SIZE, 1]
photo = Image.fromarray(random.integers(0, 256, (*SIZE, 4), np.uint8))


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def folder_of(files):
    """The files are read in the order given."""
    shutil.rmtree("images", ignore_errors=True)
    Path("images").mkdir()
    for number, (suffix, contents) in enumerate(files):
        Path(f"images/{number}.{suffix}").write_bytes(contents)
    return "images"


def text_pnm(header, values):
    return f"{header}\n{' '.join(map(str, np.ravel(values)))}\n".encode()


rgb = photo.convert("RGB")
jpeg = encoded(rgb, "JPEG", subsampling=0)
files = [
    *(("png", encoded(photo.convert(mode), "PNG")) for mode in ("1", "LA")),
    *(("bmp", encoded(photo.convert(mode), "BMP")) for mode in ("1", "L", "P", "RGB", "RGBA")),
    *(("tif", encoded(photo.convert(mode), "TIFF")) for mode in ("1", "L", "P", "RGBA", "CMYK")),
    ("tiff", encoded(rgb, "TIFF", compression="tiff_lzw", strip_size=256)),
    *(("pnm", encoded(rgb.convert(mode), "PPM")) for mode in ("1", "L", "RGB")),
    ("ppm", text_pnm("P3 # a comment\n21 18 15", np.asarray(rgb) // 16)),
    ("pbm", text_pnm("P1 21 18", np.asarray(rgb)[..., 0] % 2)),
    ("webp", encoded(photo, "WEBP", lossless=True)),
    ("webp", encoded(rgb, "WEBP")),
    ("gif", encoded(rgb, "GIF")),
    ("jfif", jpeg),
    ("jpg", jpeg.replace(b"\xff\xdb", b"stray\xff\xdb", 1)),
    ("jpg", encoded(rgb.convert("L"), "JPEG", progressive=True)),
    ("jpg", encoded(rgb.convert("CMYK"), "JPEG")),
    ("JPEG", encoded(rgb, "PNG")),
]
got = read(folder_of(files), COLOUR, dtype="uint8")
for number, (pixels, (suffix, contents)) in enumerate(zip(got, files, strict=True)):
    wanted = Image.open(io.BytesIO(contents)).convert("RGB")
    assert_array_equal(pixels[0], wanted, f"{number}.{suffix}")
grey = read(folder_of([("png", encoded(rgb, "PNG"))]), GREY, dtype="uint8")
assert_allclose(np.int32(grey.squeeze()), rgb.convert("L"), atol=1)

# Sixteen bits keep their values in an input that can hold them, and are scaled for any other.
deep = random.integers(0, 1 << 16, (*SIZE, 3), np.uint16)
ppm = b"P6 21 18 65535\n" + deep.astype(">u2").tobytes()
folder_of([("png", deep_png(deep)), ("tif", tiled_tiff(deep)), ("ppm", ppm)])
three = np.stack([[deep]] * 3)
for dtype in ("uint16", "int32"):
    assert_array_equal(read("images", COLOUR, dtype=dtype), three)
assert_array_equal(read("images", COLOUR, dtype="uint8"), np.rint(three / 257))
assert_allclose(read("images", COLOUR), three / 65535, rtol=1e-6)
assert_array_equal(read("images", COLOUR, "--image-range=65535"), three)

depth = deep[..., 0] % 1024
folder_of(
    [("png", encoded(Image.fromarray(depth), "PNG")), ("pgm", text_pnm("P2 21 18 1023", depth))]
)
assert_array_equal(read("images", GREY, dtype="int16").squeeze(), [depth, depth])
assert_allclose(read("images", GREY).squeeze(), [depth / 65535, depth / 1023], rtol=1e-6)
folder_of([("png", deep_png(np.full_like(deep, 1234)))])
assert_array_equal(read("images", [1, 3, 5, 5], dtype="uint16"), 1234)
metres = np.float32(depth / 7)
folder_of([("tif", encoded(Image.fromarray(metres), "TIFF"))])
assert_array_equal(read("images", GREY).squeeze(), metres)

# No library may make up the pixels that a file lacks.
run = ["npu-run", "echo.npu", "--input"]
for kind in ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM"):
    whole = encoded(rgb, kind)
    cut = folder_of([(kind, whole[: len(whole) - 100])])
    refuses(f"0.{kind}: the image is damaged", *run, cut)
wide = encoded(Image.fromarray(np.int32(depth)), "TIFF")
refuses("a TIFF of int32 values cannot be read", *run, folder_of([("tif", wide)]))
refuses("the limit is 134217728", *run, folder_of([("pgm", b"P5 100000 100000 255 ")]))
refuses("'1.heic' is an image of a kind that cannot be", *run, folder_of([files[0], ("heic", b"")]))
