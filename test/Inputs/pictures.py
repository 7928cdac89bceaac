"""Shows how a folder of images was read, and writes the kinds of file that Pillow cannot."""

import itertools
import struct
import zlib

import numpy as np
from commands import outputs, save_echo, succeeds


def read(folder, shape, *flags, dtype="float32"):
    """Each sample of an input of that shape."""
    save_echo("echo.onnx", dtype, x=shape)
    succeeds("npu-compile", "echo.onnx", "--calib", folder, "-o", "echo.npu", *flags)
    return outputs("echo.npu", folder, *flags)["x_out"]


def deep_png(pixels):
    """Of 16-bit RGB."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBxxx", pixels.shape[1], pixels.shape[0], 16, 2)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [b"IHDR" + header, b"IDAT" + rows, b"IEND"]))


def tiled_tiff(pixels):
    """Of 16-bit RGB, big-endian, with each channel in tiles of its own."""
    height, width, _ = pixels.shape
    padded = np.pad(pixels, [(0, 16), (0, 16), (0, 0)]).astype(">u2")
    corners = list(itertools.product(range(3), range(0, height, 16), range(0, width, 16)))
    tiles = b"".join(padded[y : y + 16, x : x + 16, plane].tobytes() for plane, y, x in corners)
    count, end = len(corners), 8 + len(tiles)
    places = np.array([*range(8, end, 512), *[512] * count], ">u4").tobytes()
    tags = {256: width, 257: height, 258: 16, 262: 2, 277: 3, 284: 2, 322: 16, 323: 16}
    entries = [(tag, 4, 1, value) for tag, value in tags.items()]
    entries += [(324, 4, count, end), (325, 4, count, end + 4 * count)]
    directory = b"".join(struct.pack(">HHII", *entry) for entry in entries)
    start = b"MM\0*" + struct.pack(">I", end + len(places))
    return start + tiles + places + struct.pack(">H", len(entries)) + directory + bytes(4)
