# --inputs cuts a graph from the front, and a refusal names the cut with the most work in it.
# RUN: %python %s %t
import commands
import numpy as np
import onnx
from onnx import TensorProto
from onnx_graph import Graph, ints, session_of

commands.enter_scratch_folder()
COMPILE = ("npu-compile", "model.onnx", "-o", "model.npu")


def advice(g, outputs):
    g.save(".", outputs)
    return commands.refuses("pass --", *COMPILE, "--calib=test.npz").split("pass ")[-1].split()


# As in a speech synthesiser: the encoder has more weights, and the decoder more positions. The
# length between them depends on the data twice over, and the importer stops at the first.
g = Graph(samples=32)
encoded = g.conv(g.input(1, 32, 10), 32, 32, 3, pads=[1, 1])
loud = g.NonZero(g.Reshape(g.Slice(encoded, ints(0), ints(1), ints(1)), ints(-1)))
steps = g.Range(np.int64(0), g.ReduceMax(loud, keepdims=0), np.int64(1))
mask = g.Cast(g.Less(steps, np.int64(8)), to=TensorProto.FLOAT)
frames = g.Mul(g.Gather(encoded, steps, axis=2), mask)
sound = g.conv(g.ConvTranspose(frames, g.weights(32, 4, 16), strides=[16]), 8, 4, 9)
assert advice(g, sound) == ["--inputs", frames]

# The rest compiles, and gives what the whole model does from the same tensor.
whole = session_of(g.model([frames, sound]).SerializeToString())
runs = [whole.run(None, {"x0": x}) for x in g.data["x0"]]
given, want = map(np.stack, zip(*runs, strict=True))
np.savez("frames.npz", **{frames: given})
cut = (*COMPILE, "--calib=frames.npz", f"--inputs={frames}")
commands.refuses(f"its shape is not fixed; give it with --shape {frames}=", *cut)
commands.succeeds(*cut, f"--shape={frames}=1x32x9")
got = commands.outputs("model.npu", "frames.npz")[sound]
assert np.sum((got - want) ** 2) < np.sum(want**2) / 200

# A shape that the model declares serves, and the data fills in its free sizes.
model = g.model(sound)
model.graph.value_info.append(
    onnx.helper.make_tensor_value_info(frames, TensorProto.FLOAT, [1, 32, "time"])
)
onnx.save(model, "model.onnx")
commands.succeeds(*cut)
assert np.array_equal(commands.outputs("model.npu", "frames.npz")[sound], got)

commands.refuses(
    "--inputs names 'w0', which no node of the model computes", *COMPILE, "--inputs=w0"
)
commands.refuses(
    f"--inputs names '{steps}', which the outputs do not need", *cut, f"--inputs={steps}"
)

# Between two refused nodes, both ends are cut. If the front has more work, it is kept.
for first, second in [(4, 64), (64, 4)]:
    g = Graph()
    front = g.MatMul(g.input(2, 8), g.weights(8, first))
    blurred = g.Blur(front, domain="own")
    middle = g.MatMul(blurred, g.weights(first, second))
    flags = advice(g, g.Blur(middle, domain="own"))
    if first > second:
        assert flags == ["--outputs", front]
    else:
        assert flags == ["--inputs", blurred, "--outputs", middle]
        done = commands.succeeds(*COMPILE, *flags, f"--shape={blurred}=2x4", "--calib=random")
        assert f"gives no type for '{blurred}', so --inputs takes it for float32" in done.stderr

# A type follows from the nodes before, so integers still divide as integers. The model's own
# inputs stay where they are needed.
g = Graph()
best = g.Neg(g.ArgMax(g.input(3, 9), axis=1))
half = g.Add(g.Div(best, np.int64(2)), g.integers(0, 9, 3, 1))
g.save(".", half)
commands.succeeds(*COMPILE, f"--inputs={best}", f"--shape={best}=3x1")
np.savez("best.npz", **{best: [[[3], [5], [8]]], "x1": [[[10], [10], [10]]]})
got = commands.outputs("model.npu", "best.npz")[half]
assert got.dtype == np.int64 and got.ravel().tolist() == [11, 12, 14]
