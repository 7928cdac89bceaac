# A session draws what npu-run does, and goes on from run to run.
# RUN: %python %s %t
import commands
import numpy as np
import shiftnpu
from onnx_graph import Graph

commands.enter_scratch_folder()
g = Graph(samples=3)
x = g.input(5)
y = g.Add(x, g.RandomNormalLike(x, name="noise"))
shiftnpu.compile(g.save(".", y) / "model.onnx").save("model.npu")
want = commands.outputs("model.npu", "test.npz", "--seed=9")[y]

session, data = shiftnpu.InferenceSession("model.npu", seed=9), g.data[x]
assert np.array_equal(session.run_many(data[:2])[y], want[:2])
assert np.array_equal(session.run(None, {x: data[2]})[0], want[2])
assert not np.any(shiftnpu.InferenceSession("model.npu").run_many(data)[y] == want)
given = {x: data[0], "random.normal.noise": np.ones(5, np.float32)}
assert np.array_equal(session.run(None, given)[0], data[0] + 1)
