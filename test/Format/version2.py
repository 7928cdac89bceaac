# A binary of format version 2 gives the bits that it gave when it was made. Its files are never
# made again. It is a small decoder with entry points and a cache, for shift and for int4 cells.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, outputs

inputs = Path(__file__).resolve().parent / "Inputs"

enter_scratch_folder()
for cell in ["shift", "int4"]:
    expected = np.load(inputs / f"version2.{cell}.out.npz")
    for engine in ["fast", "step"]:
        program = inputs / f"version2.{cell}.npu"
        got = outputs(program, inputs / "version2.in.npz", "--engine", engine)
        assert got["logits"].tobytes() == expected["logits"].tobytes(), (cell, engine)
