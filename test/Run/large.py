# A large model is timed without being run, and its one sample is shared among threads.
# RUN: %python %s %t
import json
from pathlib import Path

import commands
import numpy as np
from networks import COMPILE, Network

commands.enter_scratch_folder()
net = Network(64, 120, 120)
net.tested = 1
x = net.op("Relu", net.conv("x", net.filters(128, 64, 3, 3)))
x = net.op("Add", x, net.op("Tanh", net.conv(x, net.filters(128, 128, 3, 3))))
net.save(net.conv(x, net.filters(20, 128, 1, 1)), net.noise(2))

named = ["--terms=2", "--activations=fixed8"]
cycles = net.run(*named).cycles
one, *others = (
    commands.outputs("model.npu", "test.npz", f"--threads={threads}") for threads in (1, 2, 3)
)
assert all(np.array_equal(one[name], other[name]) for other in others for name in one)

commands.succeeds(*COMPILE, *named, "--calib=random")
commands.succeeds("npu-run", "model.npu", "--stats=guessed.json")
guessed = json.loads(Path("guessed.json").read_text())
assert abs(guessed["cycles"] / cycles - 1) < 0.01, (guessed["cycles"], cycles)
