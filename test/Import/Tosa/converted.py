# A converter's own output compiles unchanged. samples.npz has inputs, and TFLite's results for them.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %S/Inputs
import subprocess
import sys
from pathlib import Path

import numpy as np

inputs = Path(sys.argv[1])
samples = inputs / "samples.npz"
for kind, tolerance in (("float", 1e-3), ("int8", 0)):
    model = inputs / f"{kind}.mlir"
    flags = ["--terms", "4", "--activations", "fixed16"]
    subprocess.run(["npu-compile", model, "--calib", samples, *flags, "-o", "m.npu"], check=True)
    subprocess.run(["npu-run", "m.npu", "--input", samples, "-o", "out.npz"], check=True)
    np.testing.assert_allclose(np.load("out.npz")["output_0"], np.load(samples)[kind], 0, tolerance)
