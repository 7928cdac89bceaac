# An interrupt leaves the earlier result whole, and no other file.
# RUN: %python %s %t
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, save_classifier, succeeds

enter_scratch_folder()
np.save("many.npy", np.tile(save_classifier().astype(np.int8), (1000, 1, 1, 1, 1)))
succeeds("npu-compile", "model.onnx", "--calib=calib.npz", "-o", "model.npu")
Path("out.npz").write_text("earlier")
files = set(Path().iterdir())

command = ["npu-run", "model.npu", "--engine=step", "--threads=1", "--input=many.npy", "-o=out.npz"]
with subprocess.Popen(command) as process:
    while process.poll() is None and not any(part.stat().st_size for part in Path().glob("*.part")):
        time.sleep(0.005)
    process.terminate()
assert process.returncode == -signal.SIGTERM
assert Path("out.npz").read_text() == "earlier"
assert set(Path().iterdir()) == files
