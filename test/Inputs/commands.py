"""Calls the tools as a user does, on small models, in a folder of the test's own."""

import os
import resource
import shutil
import subprocess
import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper


def enter_scratch_folder():
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    os.makedirs(sys.argv[1])
    os.chdir(sys.argv[1])


def call(*words, **options):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)


def succeeds(*words, **options):
    done = call(*words, **options)
    assert done.returncode == 0, (words, done.returncode, done.stderr)
    return done


def refuses(message, *words, **options):
    done = call(*words, **options)
    assert done.returncode == 1, (words, done.returncode, done.stderr)
    assert done.stderr.count("error:") == 1, done.stderr
    assert "see current operation" not in done.stderr, done.stderr
    assert message in done.stderr, (message, done.stderr)
    return done.stderr


def fill_disk(room=600):
    """For `preexec_fn`: writes fail once a file has so many bytes."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


def outputs(program, data, *flags):
    succeeds("npu-run", program, "--input", data, "-o", "out.npz", *flags)
    with np.load("out.npz") as arrays:
        return dict(arrays)


def model(nodes, inputs, results, weights=(), dtype="float32"):
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info(name, element, shape) for name, shape in inputs.items()],
        [helper.make_tensor_value_info(name, element, None) for name in results],
        [numpy_helper.from_array(np.float32(value), name) for name, value in dict(weights).items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def save_echo(path, dtype="float32", **shapes):
    """A model whose output `x_out` is its input `x`, which shows how data was read."""
    nodes = [helper.make_node("Identity", [name], [f"{name}_out"]) for name in shapes]
    onnx.save(model(nodes, shapes, [f"{name}_out" for name in shapes], dtype=dtype), path)


def classifier(first_layer="conv"):
    """A small network from `x`, 1x3x8x8, to `y`, 1x10; and 32 samples for it."""
    random = np.random.default_rng(0)
    nodes = [
        helper.make_node("Conv", ["x", "filters"], ["features"], first_layer),
        helper.make_node("Relu", ["features"], ["active"], "relu"),
        helper.make_node("Flatten", ["active"], ["flat"], "flatten"),
        helper.make_node("MatMul", ["flat", "matrix"], ["y"], "dense"),
    ]
    weights = {"filters": random.normal(size=(8, 3, 3, 3)), "matrix": random.normal(size=(288, 10))}
    data = random.normal(size=(32, 1, 3, 8, 8)).astype(np.float32)
    return model(nodes, {"x": ["batch", 3, 8, 8]}, ["y"], weights), data


def save_classifier(first_layer="conv"):
    network, data = classifier(first_layer)
    onnx.save(network, "model.onnx")
    np.savez("calib.npz", x=data)
    return data
