# Pins the cycles of a few small models, which are the same on every machine. A change that moves
# one should mean to: check bench/speed.py too, and then put the new figure here.
# RUN: %python %s %t %root/examples/fashion/model.onnx | FileCheck %s --match-full-lines
import json
import sys

from commands import enter_scratch_folder, succeeds
from onnx_graph import Graph, ints


def residual(g):
    x = g.Relu(g.conv(g.input(1, 3, 32, 32), 64, 3, 3, 3, pads=[1] * 4))
    y = g.Relu(g.conv(x, 64, 64, 3, 3, pads=[1] * 4))
    return g.GlobalAveragePool(g.Relu(g.Add(x, g.conv(y, 64, 64, 3, 3, pads=[1] * 4))))


def separable(g):
    x = g.Relu(g.conv(g.input(1, 16, 28, 28), 96, 16, 1, 1))
    x = g.Relu(g.conv(x, 96, 1, 3, 3, group=96, pads=[1] * 4, strides=[2, 2]))
    return g.conv(x, 24, 96, 1, 1)


def attention(g):
    x = g.input(32, 64)
    query, key, value = (
        g.Transpose(g.Reshape(g.MatMul(x, g.weights(64, 64)), ints(32, 2, 32)), perm=order)
        for order in ([1, 0, 2], [1, 2, 0], [1, 0, 2])
    )
    return g.MatMul(g.Softmax(g.Mul(g.MatMul(query, key), 0.003)), value)


def show(name, model, *flags):
    one_pass = ["--calib=random", "--terms=1", "--activations=fixed8"]
    succeeds("npu-compile", model, *one_pass, *flags, "-o", "model.npu")
    stats = json.loads(succeeds("npu-run", "model.npu", "--stats=-").stdout)
    print(name, *flags, *(stats[key] for key in ("cycles", "interval_cycles", "dram_bytes")))


enter_scratch_folder()
for build in (residual, separable, attention):
    graph = Graph()
    graph.save(build.__name__, build(graph))
    show(build.__name__, f"{build.__name__}/model.onnx")
for flag in ("--target=micro", "--target=server", "--devices=2"):
    show("residual", "residual/model.onnx", flag)
show("residual", "residual/model.onnx", "--devices=4", "--split=latency")
show("demo", sys.argv[2])

# Cycles, interval and DRAM bytes.
# CHECK: residual 85585 85585 58496
# CHECK: separable 8237 8237 42480
# CHECK: attention 4010 4010 30592
# CHECK: residual --target=micro 334147 334147 421840
# CHECK: residual --target=server 23926 23926 62960
# CHECK: residual --devices=2 88993 52301 340192
# CHECK: residual --devices=4 --split=latency 35753 35753 357040
# CHECK: demo 3739 3739 22864
