# MLIR that release 0.1.1 wrote or accepted compiles to the results that it gave then. The files
# are never made again: one small network as `--emit quantized` and as `--emit isa`, and a program
# written by hand.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, outputs, succeeds

stored = Path(__file__).resolve().parent / "Inputs" / "mlir-0.1.1"
enter_scratch_folder()

for name, data in {
    "quantized.mlir": "network",
    "isa.mlir": "network",
    "by-hand.mlir": "by-hand",
}.items():
    succeeds("npu-compile", stored / name, "-o", "compiled.npu")
    got = outputs("compiled.npu", stored / f"{data}.in.npz")["y"]
    assert got.tobytes() == np.load(stored / f"{data}.out.npz")["y"].tobytes(), name

    # A program whose buffers all have addresses is assembled as it stands.
    if name != "quantized.mlir":
        succeeds("npu-translate", "--to-binary", stored / name, "-o", "assembled.npu")
        assert Path("assembled.npu").read_bytes() == Path("compiled.npu").read_bytes(), name
