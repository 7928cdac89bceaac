# The package gives what the tools give, and raises their messages.
# RUN: %python %s %t
import os
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import TestCase

import ml_dtypes
import numpy as np
import shiftnpu
from commands import classifier, enter_scratch_folder, model, outputs, save_classifier, succeeds
from numpy.testing import assert_array_equal
from onnx.helper import make_node
from PIL import Image

enter_scratch_folder()
raises = TestCase().assertRaisesRegex
data = save_classifier()
flags = ["--target=micro", "--set=lanes=8", "--layer=conv:terms=3,activations=fixed16"]
succeeds("npu-compile", "model.onnx", "--calib=calib.npz", "-o", "tool.npu", *flags)
expected = outputs("tool.npu", "calib.npz")["y"]

program = shiftnpu.compile(
    classifier()[0],
    {"x": data},
    target="micro",
    set={"lanes": 8},
    layer={"conv": {"terms": 3, "activations": "fixed16"}},
    shape={"x": (1, 3, 8, 8)},
    outputs=["y"],
)
program.save("saved.npu")
assert Path("saved.npu").read_bytes() == Path("tool.npu").read_bytes()
assert program.accuracy["layers"][0]["weights"] == "power4x3"

session = shiftnpu.InferenceSession(program)
[x] = session.get_inputs()
assert (x.name, x.shape, x.type) == ("x", [1, 3, 8, 8], "tensor(float)")
assert session.stats["macs"] == 36 * 27 * 8 + 288 * 10
assert_array_equal(session.run_many({"x": data})["y"], expected, strict=True)
for sample in [data[3], data[3].astype(">f8"), np.asfortranarray(data[3]), data[3].tolist()]:
    assert_array_equal(session.run(None, {"x": sample})[0], expected[3], strict=True)
assert_array_equal(session.run_many(data)["y"], expected)
with ThreadPoolExecutor(4) as pool:
    results = pool.map(lambda sample: session.run(["y"], {"x": sample})[0], data)
    assert_array_equal(list(results), expected)

# With no forced switches, only a run that releases the GIL lets this thread go on meanwhile.
slow = shiftnpu.InferenceSession("saved.npu", engine="step", threads=1)
sys.setswitchinterval(1000)
finished = []
worker = threading.Thread(target=lambda: finished.append(slow.run_many({"x": data})))
worker.start()
assert not finished
worker.join()
assert_array_equal(finished[0]["y"], expected)

# Void results are errors. Single samples make one run, whose start may be a pause.
with raises(shiftnpu.Error, "sample 0: input 'x' saturates"):
    session.run(None, {"x": data[0] * 100})
with raises(shiftnpu.Error, "input 'x' is far smaller"):
    session.run_many({"x": data / 1000})
for sample in data:
    session.run(None, {"x": sample / 1000})
quiet = shiftnpu.InferenceSession(program)
for sample in data[:16]:
    quiet.run(None, {"x": sample / 1000})
with raises(shiftnpu.Error, "input 'x' is far smaller"):
    quiet.run(None, {"x": data[16] / 1000})
quiet.run(None, {"x": data[17]})
assert shiftnpu.compile("model.onnx", data, test=data[:5]).accuracy["test"]["samples"] == 5

with warnings.catch_warnings(record=True) as caught:
    shiftnpu.InferenceSession(program, allow_saturation=True).run_many({"x": data * 100})
    shiftnpu.compile("model.onnx", data, weights="power3", terms=1)
    shiftnpu.compile(classifier("warning: error: x")[0].SerializeToString(), data, terms=1)
    timing = shiftnpu.compile("model.onnx", "random", terms=1)
    shiftnpu.InferenceSession(bytearray(timing.contents)).run(None, data[0] / 9)
saturated, short, named, meaningless = (str(each.message) for each in caught)
assert "saturate" in saturated and " dB" in short and "'warning: error: x'" in named
assert "its outputs mean nothing" in meaningless

# Ctrl-C stops a run. Signals that wait for its end become one, so a third shows that none waited.
ticks = []


def tick(*_):
    ticks.append(None)
    if len(ticks) == 3:
        raise KeyboardInterrupt


many = np.tile(data, (2000, 1, 1, 1, 1))
signal.signal(signal.SIGALRM, tick)
with raises(KeyboardInterrupt, ""):
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
    slow.run_many(many)
signal.setitimer(signal.ITIMER_REAL, 0)

# Saving keeps a link and its file's mode, and writes into a pipe.
Path("link.npu").symlink_to("saved.npu")
Path("saved.npu").chmod(0o600)
timing.save("link.npu")
assert Path("saved.npu").read_bytes() == timing.contents
assert Path("saved.npu").stat().st_mode & 0o777 == 0o600
os.mkfifo("pipe")
with ThreadPoolExecutor(1) as pool:
    piped = pool.submit(Path("pipe").read_bytes)
    program.save("pipe")
assert piped.result() == program.contents
with raises(FileNotFoundError, "'absent/model.npu'$"):
    program.save("absent/model.npu")

with raises(shiftnpu.Error, " calib: no array for the input 'x'; it has 'file'$"):
    shiftnpu.compile("model.onnx", {"file": data})
with raises(shiftnpu.Error, "^-absent.onnx: No such file or directory$"):
    shiftnpu.compile("-absent.onnx", "random")
with raises(TypeError, "unknown option 'term'"):
    shiftnpu.compile("model.onnx", data, term=1)
with raises(shiftnpu.Error, "^the program: .*(cut short|truncated)"):
    shiftnpu.InferenceSession(program.contents[:-1])
with raises(TypeError, "a model is a path"):
    shiftnpu.compile(data, data)
with raises(shiftnpu.Error, "threads must be 1 or more"):
    shiftnpu.InferenceSession(program, threads=-1)
with raises(shiftnpu.Error, "engine must be one of fast, step"):
    shiftnpu.InferenceSession(program, engine="slow")
for feed, message in [
    ({"X": data[0]}, "no array for the input 'x'; it has 'X'"),
    ({"x": data[0], "mask": 1}, "no input 'mask'; the model has 'x'"),
    ({"x": data[:, 0]}, "32 samples; run takes one, and run_many several"),
    ({"x": np.moveaxis(data[0], 1, -1)}, "channels-last"),
    ({"x": data[0] * 1j}, "complex64, not real numbers"),
    ({"x": None}, "object, not real numbers"),
    ({"x": [[1], [2, 3]]}, "input 'x' is not an array"),
    ({"x": data[:0]}, "the array is empty"),
]:
    with raises(shiftnpu.Error, message):
        session.run(None, feed)
with raises(shiftnpu.Error, "no output 'z'; the model has 'y'"):
    session.run(["z"], {"x": data[0]})

# Calls that were written for ONNX Runtime.
for same in [
    shiftnpu.InferenceSession(program, providers=["CPUExecutionProvider"]),
    shiftnpu.InferenceSession(program, object(), ["CPUExecutionProvider"], [{}]),
]:
    assert_array_equal(same.run(None, {"x": data[0]}, run_options=None)[0], expected[0])

# A feed may name an input that nothing reads, and one with a default if it keeps to that.
scale = make_node("Mul", ["x", "gain"], ["y"])
scaled = model([scale], {"x": [2], "gain": [1], "idle": [1]}, ["y"], {"gain": [3]})
session = shiftnpu.InferenceSession(shiftnpu.compile(scaled))
assert_array_equal(session.run(None, {"x": [1, 2], "gain": [3], "idle": [7]}), [[3, 6]])
with raises(shiftnpu.Error, "input 'gain' was frozen at 3"):
    session.run(None, {"x": [1, 2], "gain": [4]})

negate = make_node("Neg", ["x"], ["y"])
halves = shiftnpu.compile(model([negate], {"x": [2]}, ["y"], dtype=ml_dtypes.bfloat16))
session = shiftnpu.InferenceSession(halves)
assert session.get_outputs()[0].type == "tensor(bfloat16)"
[y] = session.run(None, {"x": np.array([1.5, 2**100], ml_dtypes.bfloat16)})
assert_array_equal(y, np.float32([-1.5, -(2**100)]), strict=True)

Path("images").mkdir()
Image.new("RGB", (9, 9), "red").save("images/red.png")
free = model([negate], {"x": [1, 3, "h", "w"]}, ["y"])
for size, sizes in [((24, 32), [24, 32]), ("4x6", [4, 6]), (5, [5, 5])]:
    [x] = shiftnpu.InferenceSession(shiftnpu.compile(free, "images", image_size=size)).get_inputs()
    assert x.shape == [1, 3, *sizes]
with raises(TypeError, "'terms' takes one value"):
    shiftnpu.compile("model.onnx", data, terms=[1, 2])
