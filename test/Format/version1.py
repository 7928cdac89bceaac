# A binary of format version 1 gives the bits that it gave when it was made. Its files are never
# made again. It is a small network on two `micro` devices, and has every instruction.
# RUN: %python %s %t
import struct
import zlib
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, outputs, refuses

inputs = Path(__file__).resolve().parent / "Inputs"
program = inputs / "version1.npu"
expected = np.load(inputs / "version1.out.npz")

enter_scratch_folder()
for engine in ["fast", "step"]:
    got = outputs(program, inputs / "version1.in.npz", "--engine", engine)
    assert {name: array.tobytes() for name, array in got.items()} == {
        name: array.tobytes() for name, array in expected.items()
    }

# The header is as docs/binary-format.md says.
file = program.read_bytes()
payload = file[16:]
assert file[:16] == struct.pack("<4sIII", b"SNPU", 1, len(payload), zlib.crc32(payload))
Path("later.npu").write_bytes(file[:4] + struct.pack("<I", 3) + file[8:])
refuses("later.npu: the binary has format version 3", "npu-run", "later.npu")
