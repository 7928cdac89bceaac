# Data that is unlike the calibration data is pointed out, wherever in the model that shows.
# RUN: %python %s %t
import numpy as np
import onnx
from commands import enter_scratch_folder, model, save_classifier, succeeds
from onnx.helper import make_node

enter_scratch_folder()
random = np.random.default_rng(0)


def compile_for(data):
    np.save("x.npy", data)
    succeeds("npu-compile", "model.onnx", "--calib=x.npy", "--terms=2", "-o", "model.npu")


def warnings(data):
    np.save("x.npy", data)
    texts = {
        succeeds("npu-run", "model.npu", "--input=x.npy", *flags).stderr
        for flags in [["--threads=1"], ["--threads=3"], ["--engine=step"]]
    }
    assert len(texts) == 1, texts
    return texts.pop()


compile_for(save_classifier("\x1b[2J\n"))
fresh = random.normal(size=(200, 3, 8, 8))
assert warnings(fresh) == ""
assert "of the values of input 'x' saturate in layer '\\x1b[2J\\x0a'" in warnings(10 * fresh)
fresh[77] *= 255
assert "x.npy: sample 77: " in warnings(fresh)
fresh[77] = 0
fresh[150, 1, 2, 3] = np.nan
assert "sample 150: input 'x' holds NaN" in warnings(fresh)

# Each input is in range, but their sums are not.
weights = {"a": random.uniform(0.5, 1, (256, 32)), "b": random.normal(size=(32, 8))}
layers = [
    make_node("MatMul", ["x", "a"], ["h"], "hidden"),
    make_node("Relu", ["h"], ["r"]),
    make_node("MatMul", ["r", "b"], ["y"], "last"),
]
onnx.save(model(layers, {"x": [1, 256]}, ["y"], weights), "model.onnx")
compile_for(random.uniform(-1, 1, (64, 256)))
assert warnings(random.uniform(-1, 1, (64, 256))) == ""
assert "of the values saturate in layer 'hidden'" in warnings(random.uniform(0, 1, (64, 256)))

# The device converts integers itself. White pixels fill their format, and are not beyond it.
pixels = [
    make_node("Cast", ["x"], ["f"], "scale", to=onnx.TensorProto.FLOAT),
    make_node("Div", ["f", "white"], ["p"], "scale2"),
    make_node("MatMul", ["p", "a"], ["y"], "dense"),
]
network = model(pixels, {"x": [1, 256]}, ["y"], {"white": 255, "a": weights["a"]}, "uint8")
network.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
onnx.save(network, "model.onnx")
bright = 255 * random.integers(0, 2, (64, 256))
compile_for(bright)
assert warnings(bright) == ""
compile_for(random.integers(0, 30, (64, 256)))
assert "of the values saturate in layer 'scale" in warnings(bright)
