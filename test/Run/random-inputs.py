# The host fills the inputs of random operators from a seed, unless it is given their values.
# RUN: %python %s %t
import commands
import numpy as np
from onnx import TensorProto
from onnx_graph import Graph

commands.enter_scratch_folder()
g, turn = Graph(samples=16), Graph(prefix="l")
x = g.input(1, 2000)
turn.fixed(np.int64(0))
body = turn.graph(
    [turn.Identity(turn.fixed(np.bool_(True))), turn.RandomUniform(shape=[1000], name="flat")]
)
body.output[0].type.tensor_type.elem_type = TensorProto.BOOL
noisy = g.Add(x, g.RandomNormalLike(x, name="noise"))
trips = g.Loop(np.int64(2), np.bool_(True), body=body)
g.save(".", [noisy, trips, g.MatMul(noisy, g.weights(2000, 4))])
done = commands.succeeds(
    "npu-compile", "model.onnx", "--calib=test.npz", "--test=test.npz", "-o", "model.npu"
)
assert float(done.stdout.split("\ntest")[1].split()[0]) > 25

first = commands.outputs("model.npu", "test.npz")
normal, uniform = first[noisy] - g.data[x], first[trips]
assert abs(normal.mean()) < 0.02 and abs(normal.std() - 1) < 0.02
assert abs(np.mean(abs(normal) < 1) - 0.683) < 0.01
assert 0 <= uniform.min() < 0.001 and 0.999 < uniform.max() < 1 and abs(uniform.mean() - 0.5) < 0.01
# Each sample and each trip of a loop has values of its own.
assert abs(np.corrcoef(uniform.reshape(32, -1)) - np.eye(32)).max() < 0.15

np.save("lone.npy", g.data[x])
again = commands.outputs("model.npu", "lone.npy", "--seed=0", "--threads=1")
assert all(np.array_equal(first[name], again[name]) for name in first)
assert not np.any(commands.outputs("model.npu", "test.npz", "--seed=7")[trips] == uniform)

np.savez("given.npz", **g.data, **{"random.normal.noise": np.zeros_like(g.data[x])})
given = commands.outputs("model.npu", "given.npz")
assert np.allclose(given[noisy], g.data[x], atol=0.05) and np.array_equal(given[trips], uniform)
