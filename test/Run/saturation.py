# Data that is unlike the calibration data stops a run where it makes the results void, and only
# there.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
import onnx
from commands import enter_scratch_folder, model, outputs, refuses, save_classifier, succeeds
from onnx.helper import make_node

enter_scratch_folder()
random = np.random.default_rng(0)
RUN = ("npu-run", "model.npu", "--input=x.npy", "-o", "y.npz")
WAYS = [["--threads=1"], ["--threads=3"], ["--engine=step"]]


def compile_for(data, *flags):
    np.save("x.npy", data)
    succeeds("npu-compile", "model.onnx", "--calib=x.npy", "-o", "model.npu", *flags)


def passes(data):
    np.save("x.npy", data)
    assert all(succeeds(*RUN, *flags).stderr == "" for flags in WAYS)
    Path("y.npz").unlink()


def fails(message, data):
    np.save("x.npy", data)
    assert len({refuses(message, *RUN, *flags) for flags in WAYS}) == 1
    assert not Path("y.npz").exists()
    assert succeeds(*RUN[:3], "--allow-saturation").stderr.count("warning: x.npy: ") == 1


def dense(*matrices):
    names = ["x", *(f"t{n}" for n in range(2 * len(matrices) - 2)), "y"]
    nodes = []
    for n in range(len(matrices)):
        nodes.append(make_node("MatMul", [names[2 * n], f"w{n}"], [names[2 * n + 1]], f"dense{n}"))
        nodes.append(make_node("Relu", [names[2 * n + 1]], [f"t{2 * n + 1}"]))
    weights = {f"w{n}": matrix for n, matrix in enumerate(matrices)}
    onnx.save(model(nodes[:-1], {"x": [1, len(matrices[0])]}, ["y"], weights), "model.onnx")


compile_for(save_classifier())
fresh = random.normal(size=(200, 3, 8, 8))
passes(fresh)
fails("sample 0: input 'x' saturates", 10 * fresh)
fresh[77] *= 255
fails("sample 77: input 'x' saturates", fresh)
fresh[77] = 0
fresh[150, 1, 2, 3] = np.nan
fails("sample 150: input 'x' holds NaN", fresh)

# One feature of 256 is out of range. That matters only if the model reads it.
first = random.normal(size=(256, 64)) / 16
first[9] = 0
dense(first, random.normal(size=(64, 4)))
compile_for(random.normal(size=(128, 256)), "--activations=fixed8")
for feature, value, message in [
    (9, 120, None),
    (5, 4.5, None),
    (5, 120, "sample 0: input 'x' saturates: it is 120 at [0, 5], and the program holds -"),
    # No one sample is void, but every one is poor.
    (5, 10, "so did earlier samples"),
]:
    data = random.normal(size=(64, 256))
    data[:, feature] = value
    fails(message, data) if message else passes(data)

# Two poor samples stop a run at its start, but not after many sound ones.
long_run = random.normal(size=(200, 256))
long_run[:2, 5] = 11
fails("sample 1: input 'x' saturates", long_run)
passes(long_run[::-1])

# Allowing it changes no bit of the samples that were sound.
data[1:, 5] = 0
data[0, 5] = 120
np.save("x.npy", data)
allowed = outputs("model.npu", "x.npy", "--allow-saturation")["y"]
np.save("x.npy", data[1:])
assert np.array_equal(outputs("model.npu", "x.npy")["y"], allowed[1:])

# A whole run is too quiet. Quiet samples among others are pauses, and zeros have no noise.
data = random.normal(size=(64, 256))
fails("x.npy: input 'x' is far smaller than the calibration data", data / 100)
passes(np.concatenate([data / 100, data[:1], 0 * data]))
passes(0 * data)

# All 8 features of one sample saturate.
dense(random.normal(size=(8, 16)), random.normal(size=(16, 4)))
compile_for(random.normal(size=(128, 8)))
data = random.normal(size=(100, 8))
passes(data)
data[41] = 1000
fails("sample 41: input 'x' saturates", data)

# Each input is in range, but in one sample their sums are not.
positive = random.uniform(0.5, 1, (256, 32))
dense(positive, random.normal(size=(32, 8)))
compile_for(random.uniform(-1, 1, (64, 256)))
data = random.uniform(-1, 1, (64, 256))
passes(data)
data[37] = random.uniform(0.5, 0.9, 256)
fails("sample 37: the results of layer 'dense0' saturate", data)

# The device converts integers itself. White pixels fill their format, and are not beyond it.
pixels = [
    make_node("Cast", ["x"], ["f"], to=onnx.TensorProto.FLOAT),
    make_node("Sqrt", ["f"], ["root"], "\x1b[2J\n"),
    make_node("MatMul", ["root", "a"], ["y"], "dense"),
]
network = model(pixels, {"x": [1, 256]}, ["y"], {"a": positive}, "uint8")
network.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
onnx.save(network, "model.onnx")
bright = 255 * random.integers(0, 2, (64, 256))
compile_for(bright)
passes(bright)
compile_for(random.integers(0, 8, (64, 256)))
fails("the results of layer '\\x1b[2J\\x0a' saturate", bright)

# Whole pixels get a format that holds all of their type, however dim the samples were.
network.graph.node[1].op_type = "Identity"
onnx.save(network, "model.onnx")
compile_for(random.integers(0, 8, (64, 256)))
passes(bright)
