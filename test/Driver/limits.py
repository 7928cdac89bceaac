# Tiny files that ask for too much are refused by name, in less memory than it would take to try.
# UNSUPPORTED: sanitized
# RUN: %python %s %t
import resource

import numpy as np
import onnx
from commands import enter_scratch_folder, model, refuses, save_classifier, succeeds
from onnx.helper import make_node

enter_scratch_folder()


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def rejects(message, path, *flags):
    refuses(message, "npu-compile", path, "-o", "out", *flags, preexec_fn=cap_memory)


weights = {"w": np.random.default_rng(0).normal(size=(16, 16, 3, 3))}
conv = make_node("Conv", ["x", "w"], ["y"], "wide")
onnx.save(model([conv], {"x": [1, 16, 2048, 2048]}, ["y"], weights), "conv.onnx")
tiny_array = ["--set=units=1", "--set=lanes=1", "--set=accumulator_rows=1"]
too_long = "node 'wide': the program would have more than 4194304 instructions"
rejects(too_long, "conv.onnx", "--calib=random", *tiny_array)
rejects("but the dram_size is 1048576", "conv.onnx", "--calib=random", "--set=dram_size=1MiB")

# Here only the plan shows how many tiles there are.
relu = make_node("Relu", ["x"], ["y"], "wide")
onnx.save(model([relu], {"x": [16384, 16384]}, ["y"]), "relu.onnx")
rejects(too_long, "relu.onnx", "--set=neuron_buffer=2KiB")

square = make_node("MatMul", ["x", "x"], ["y"])
onnx.save(model([square], {"x": [16384, 16384]}, ["y"]), "square.onnx")
rejects("error: out of memory", "square.onnx", "--calib=random")

with open("huge", "wb") as file:
    file.truncate(3 << 30)
rejects("huge: the file is past the limit of 2 GiB", "huge")
rejects("huge: a target may have at most 4194304 bytes", "relu.onnx", "--target=huge")

# The size that the message names is the least that works.
save_classifier()
small = ["npu-compile", "model.onnx", "--calib=random", "--terms=1", "-o", "out"]
message = refuses("bytes of DRAM, but the dram_size is 1500", *small, "--set=dram_size=1500")
needed = int(message.split("needs ")[1].split()[0])
refuses(f"needs {needed} bytes of DRAM", *small, f"--set=dram_size={needed - 1}")
succeeds(*small, f"--set=dram_size={needed}")
