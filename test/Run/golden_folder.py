# A folder of golden vectors holds one whole run, and whatever else the user keeps in it.
# RUN: %python %s %t
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, fill_disk, refuses, save_classifier, save_echo, succeeds

enter_scratch_folder()


def files(folder="."):
    """Folders too, which have no contents."""
    paths = Path(folder).rglob("*")
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in paths}


save_classifier()
succeeds("npu-compile", "model.onnx", "--calib=calib.npz", "--devices=2", "-o", "two.npu")
save_echo("echo.onnx", x=[1, 3, 8, 8])
succeeds("npu-compile", "echo.onnx", "-o", "echo.npu")
succeeds("npu-run", "echo.npu", "--input=calib.npz", "--golden=new/folder/")

succeeds("npu-run", "two.npu", "--input=calib.npz", "--golden=used")
assert Path("used/words1.hex").exists()
own = {"bench.sv": b"module", "results/expected.hex": b"00"}
for name, contents in own.items():
    Path("used", name).write_bytes(contents)
Path("used/results/9999.hex").touch()
succeeds("npu-run", "echo.npu", "--input=calib.npz", "--golden=used")
assert files("used") == files("new/folder") | own

# A run with much to write, so that there is time to interrupt it.
save_echo("long.onnx", x=[1 << 22])
succeeds("npu-compile", "long.onnx", "--target=micro", "-o", "long.npu")
np.save("long.npy", np.ones(1 << 22, np.int8))
before = files()
for folder, ending in [("used", signal.SIGTERM), ("absent", signal.SIGHUP)]:
    command = ["npu-run", "long.npu", "--input=long.npy", f"--golden={folder}"]
    # Under nohup, the run would inherit that the signal is ignored.
    signal.signal(ending, signal.SIG_DFL)
    with subprocess.Popen(command) as process:
        while process.poll() is None and not any(Path().glob("**/.part-*/words0.hex")):
            time.sleep(0.005)
        process.send_signal(ending)
    assert process.returncode == -ending
    assert files() == before
    refuses("File too large", *command, preexec_fn=fill_disk)
    assert files() == before
