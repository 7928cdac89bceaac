# Each mistake ends in exit status 1 and one message that names its cause.
# RUN: rm -rf %t && %python %s %t | FileCheck %s
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper
from onnx_graph import Graph, floats, ints

scratch = Path(sys.argv[1])


def compile_model(folder, *flags, status=1):
    command = ["npu-compile", "model.onnx", "--emit", "float", "-o", "out.mlir", *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    print(done.stdout + done.stderr)
    assert done.returncode == status and done.stderr.count("error:") == status, done
    assert (folder / "out.mlir").exists() == (status == 0)


def refused(recipe):
    g = Graph()
    compile_model(g.save(scratch / recipe.__name__, recipe(g)), "--calib", "test.npz")


# CHECK: error: model.onnx: unsupported operators: Det (nodes 'first', 't2_0'),
# CHECK-SAME: Unique (node 't4_0', whose result has a data-dependent shape),
# CHECK-SAME: own.Blur (node 't3_0'); to compile the graph up to there, pass --outputs t0_0{{$}}
@refused
def unsupported(g):
    x = g.Relu(g.input(2, 2))
    return [g.Det(x, name="first"), g.Det(x), g.Unique(g.Blur(x, domain="own"))]


compile_model(scratch / "unsupported", "--outputs", "t0_0", status=0)


# CHECK: error: model.onnx: node 't1_0' (NonZero): its result has a data-dependent shape;
# CHECK-SAME: pass --outputs t0_0{{$}}
@refused
def data_dependent(g):
    return g.NonZero(g.Relu(g.input(4)))


# CHECK: pass --outputs 'it'\''s $(a)'{{$}}
@refused
def names_are_quoted(g):
    g.nodes.append(helper.make_node("Relu", [g.input(2, 2)], ["it's $(a)"]))
    return g.Det("it's $(a)")


# CHECK: node 't0_0' (Reshape): 'x1' must be a constant, but depends on the input 'x1',
# CHECK-SAME: which varies between calibration samples
@refused
def varying_shape(g):
    return g.Reshape(g.input(6), g.input_of([ints(2, 3), ints(3, 2)]))


# CHECK: node 't0_0' (Relu): the attribute 'slope' is not supported
@refused
def unknown_attribute(g):
    return g.Relu(g.input(4), slope=0.5)


# CHECK: node 't0_0' (Relu): input 1, 'w0', is not supported
@refused
def unknown_input(g):
    return g.Relu(g.input(4), 1.0)


# CHECK: (Pad): the attribute 'mode' is 'mirror'; expected one of constant, reflect, edge, wrap
@refused
def unknown_mode(g):
    return g.Pad(g.input(4), ints(1, 1), mode="mirror")


# CHECK: (Conv): weights of shape [4, 2, 1, 1] in 1 groups do not fit an input of shape [1, 3, 2, 2]
@refused
def wrong_channels(g):
    return g.conv(g.input(1, 3, 2, 2), 4, 2, 1, 1)


# CHECK: (Gather): indices must lie from -4 to 3, and one is 4
@refused
def wrong_index(g):
    return g.Gather(g.input(4), ints(4))


# CHECK: (Mul): a result of type int64 does not fit the device's signed 32 bits
@refused
def wide_product(g):
    return g.Mul(g.Shape(g.input(100000)), ints(100000))


# CHECK: (Add): cannot compute with an int64 constant that does not fit 32 bits
@refused
def wide_constant(g):
    return g.Add(g.integers(0, 9, 2), ints(2**40))


# CHECK: (Pad): an int64 constant does not fit the device's 32 bits
@refused
def wide_padding(g):
    return g.Pad(g.integers(0, 9, 2), ints(1, 1), np.int64(-(2**40)))


# CHECK: (Max): an int64 constant does not fit the device's 32 bits
@refused
def wide_lower_bound(g):
    return g.Max(g.integers(0, 9, 2), g.Min(ints(2**40), ints(2**41)))


# CHECK: (Div): an integer is divided by zero
@refused
def zero_divisor(g):
    return g.Div(g.integers(0, 9, 2), ints(1, 0))


# CHECK: depends on the input 'x65', which is past the limit of 64 frozen inputs
@refused
def many_frozen_inputs(g):
    x = g.input(6)
    for _ in range(65):
        x = g.Reshape(x, g.fixed(ints(6)))
    return x


# CHECK: (Cast): the element type float8e4m3fn is not supported
@refused
def small_float(g):
    return g.Cast(g.input(2), to=TensorProto.FLOAT8E4M3FN)


# CHECK: opset 99 is not supported; export the model with one from 1 to 29
@refused
def future_opset(g):
    g.opset = 99
    return g.Relu(g.input(2))


# CHECK: node 't1_0' depends on its own result
@refused
def cycle(g):
    return g.Relu(g.Add(g.input(2), "t1_0"))


# CHECK: a tensor of shape [65536, 65536] is past the limit of 268435456 elements
@refused
def huge_tensor(g):
    return g.Expand(g.input(1), ints(65536, 65536))


# The whole is refused before the coordinates of its first axis are computed.
# CHECK: a tensor of shape [1, 50000000, 50000000, 2] is past the limit
@refused
def huge_grid(g):
    return g.AffineGrid(g.input(1, 2, 3), ints(1, 1, 50_000_000, 50_000_000))


# CHECK: the constants that the model computes are past the limit of 67108864 elements
@refused
def huge_constant(g):
    return g.Add(g.input(1), g.ConstantOfShape(ints(2**28)))


# CHECK: the tensor 'w0' of float32 [268435456] should have 1073741824 bytes, and has 4
@refused
def huge_declaration(g):
    y = g.Add(g.input(1), floats(1))
    g.initializers[0].dims[0] = 2**28
    return y


# CHECK: a tensor of 13 axes is past the limit of 12
@refused
def many_axes(g):
    return g.Reshape(g.input(1), ints(*[1] * 13))


# CHECK: (Reshape): expected at most 24 values in input 1, got 100000
@refused
def long_list(g):
    return g.Reshape(g.input(1), g.Expand(ints(1), ints(100000)))


# CHECK: (RNN): unrolling 5000 steps is past the limit of 4096
@refused
def long_sequence(g):
    return g.RNN(g.input(5000, 1, 1), g.weights(1, 1, 1), g.weights(1, 1, 1), hidden_size=1)


# CHECK: (Relu): expected a tensor as input 0, got a sequence
@refused
def sequence_as_tensor(g):
    return g.Relu(g.SequenceConstruct(g.input(2)))


# CHECK: the output 't0_0' is a sequence; name tensors with --outputs
@refused
def sequence_as_output(g):
    return g.SplitToSequence(g.input(2))


# CHECK: (SequenceAt): a sequence of 2 tensors has no position -3
@refused
def position_past_a_sequence(g):
    return g.SequenceAt(g.SplitToSequence(g.input(2)), np.int64(-3))


# CHECK: (ScatterND): its computed indices take 8589934592 comparisons, past the limit of 4294967296
@refused
def huge_scatter(g):
    return g.ScatterND(g.input(2**17), g.integers(0, 9, 2**16, 1), g.input(2**16))


# CHECK: must be a constant, but depends on the random input 'random.uniform.t0_0'
@refused
def random_shape(g):
    return g.Tile(g.input(2), g.Cast(g.RandomUniform(shape=[1], high=4.0), to=TensorProto.INT64))


# CHECK: input 'random.normal.x0': such names are kept for the inputs of random operators
@refused
def reserved_name(g):
    g.prefix = "random.normal."
    return g.Relu(g.input(2))


# CHECK: (com.microsoft.Attention): the attribute 'do_rotary' is 1; only 0 is supported
@refused
def unsupported_value(g):
    weights = g.weights(4, 12), g.weights(12)
    return g.Attention(g.input(1, 2, 4), *weights, num_heads=1, do_rotary=1, domain="com.microsoft")


# CHECK: com.microsoft.nchwc.Conv (node 't0_0', in one processor's layout; optimize at ORT_ENABLE_EXTENDED)
@refused
def blocked_layout(g):
    return g.conv(g.input(1, 8, 2, 2), 8, 8, 1, 1, domain="com.microsoft.nchwc")


def define(g, name, *calls):
    nodes = [
        helper.make_node(c, [f"v{n}"], [f"v{n + 1}"], domain="own") for n, c in enumerate(calls)
    ]
    g.functions.append(helper.make_function("own", name, ["v0"], [f"v{len(calls)}"], nodes, []))


# CHECK: (own.F) in 't0_0': subgraphs and functions are nested past the limit of 32
@refused
def recursion(g):
    define(g, "F", "F")
    return g.F(g.input(1), domain="own")


# CHECK: with its functions and loops expanded, the model is past the limit of 200000 nodes{{$}}
@refused
def doubling_functions(g):
    define(g, "F0")
    for n in range(1, 30):
        define(g, f"F{n}", f"F{n - 1}", f"F{n - 1}")
    return g.F29(g.input(1), domain="own")


g = Graph()
model = g.model(g.Add(g.input(2, 4), g.weights(4)))
folder = g.save(scratch / "files" / "inner", model)

# CHECK: error: model.onnx: --outputs names 'y', which is no tensor of the model; its own outputs are t0_0
compile_model(folder, "--outputs", "y")
# CHECK: error: model.onnx: --shape names 'x', but the model's inputs are x0
compile_model(folder, "--shape", "x=2x4")

# CHECK: error: model.onnx: the file is empty
# CHECK: error: model.onnx: this is a Git LFS pointer, not the model; run `git lfs pull`
# CHECK: error: model.onnx: this is a TFLite model; convert it
# CHECK: error: model.onnx: this is a zip archive
# CHECK: error: model.onnx: this is not an ONNX model, or it is truncated or damaged
lfs = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
for content in (b"", lfs, b"\x1c\0\0\0TFL3", b"PK\3\4", model.SerializeToString()[:-20]):
    (folder / "model.onnx").write_bytes(content)
    compile_model(folder)

# CHECK: the external data '../outer.bin' lies outside the model's folder
# CHECK: the external data '{{.*}}/outer.bin' lies outside the model's folder
# CHECK: the external data 'link.bin' lies outside the model's folder
# CHECK: cannot open the external data 'lost.bin': No such file or directory
# CHECK: expected 16 bytes at offset 0 of the external data 'short.bin', which has 3
outer = folder.parent / "outer.bin"
outer.write_bytes(np.zeros(4, np.float32).tobytes())
(folder / "link.bin").symlink_to(outer)
(folder / "short.bin").write_bytes(b"abc")
weights = model.graph.initializer[0]
weights.ClearField("raw_data")
weights.data_location = TensorProto.EXTERNAL
entry = weights.external_data.add(key="location")
for entry.value in ("../outer.bin", str(outer), "link.bin", "lost.bin", "short.bin"):
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    compile_model(folder)

# CHECK: input 'x0': its shape is not fixed; give it with --shape x0=
g = Graph()
model = g.model(g.Relu(g.input(2, 4)))
model.graph.input[0].type.tensor_type.shape.dim[1].dim_param = "width"
onnx.save(model, folder / "model.onnx")
compile_model(folder)
compile_model(folder, "--shape", "x0=3x7", status=0)
assert "tensor<3x7xf32>" in (folder / "out.mlir").read_text()
