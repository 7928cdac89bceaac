# RUN: %python %s %t
"""What the search promises holds on new samples, and its flags are obeyed."""

import os
from pathlib import Path

import commands
import networks
import numpy as np
import onnx

commands.enter_scratch_folder()
net = networks.chain()

default = net.run()
assert default.db > 24 and default.passes < 2 and not default.warnings
# The printed ratio errs towards too low.
assert -0.5 < default.db - default.report["db"] < 2.5
assert abs(default.passes - default.report["passes_per_mac"]) < 1e-6
assert default.column("name") == ["conv0", "conv2", "conv4"]
assert default.column("accumulated_db")[2] < default.column("alone_db")[2]

binary = Path("model.npu").read_bytes()
one_core = {min(os.sched_getaffinity(0))}
commands.succeeds(*networks.COMPILE, preexec_fn=lambda: os.sched_setaffinity(0, one_core))
assert Path("model.npu").read_bytes() == binary

fine = net.run("--min-db", 45)
assert fine.db > 44 and fine.passes > default.passes

one = net.run("--terms", 1, "--activations", "fixed8")
assert one.passes == 1 and "warning:" in one.warnings and "short of 25.0" in one.warnings
plain = net.run("--terms", 1, "--activations", "fixed8", "--rounding", "round")
assert one.db > plain.db + 6

# Single blocks take second terms, so the budget is spent almost to the end.
some, more = net.run("--max-passes", 1.3), net.run("--max-passes", 2)
assert 1.25 < some.passes <= 1.3 and 1.9 < more.passes <= 2
assert one.db + 2 < some.db < more.db - 2

# A budget of cycles is kept by the back end's own count.
tight, loose = (net.run("--max-cycles", int(one.cycles * factor)) for factor in (1.3, 2.5))
assert one.cycles < tight.cycles <= one.cycles * 1.3 < loose.cycles <= one.cycles * 2.5
assert one.db + 1 < tight.db < loose.db - 6
commands.refuses("cycles; raise --max-cycles", *networks.COMPILE, "--max-cycles", 100)
commands.refuses("not both", *networks.COMPILE, "--max-cycles", 9999, "--max-passes", 2)

own = net.run("--terms", 1, "--layer", "conv2:terms=3,activations=fixed16")
assert own.column("weights") == ["power4", "power4x3", "power4"]
assert own.column("activations")[1] == "fixed16"

# The figure that the error offers can really be had.
stderr = commands.call(*networks.COMPILE, "--terms", 1, "--min-db", 40).stderr
assert "output 'conv4' reaches" in stderr and "the most noise comes from 'conv" in stderr
net.run("--terms", 1, "--min-db", stderr.split("--min-db ")[1].split()[0])

# With a few samples nothing is fitted, so what is measured on them is still true.
few = networks.chain(samples=4).run()
assert few.db > few.report["db"] - 2 > 23

# Noise is followed through integers, so passes go to the layer before them too.
net = networks.Network(4, 12, 12)
x = net.op("Mul", net.conv("x", net.filters(32, 4, 3, 3)), np.float32(1000))
x = net.op("Cast", net.op("Cast", x, to=onnx.TensorProto.INT32), to=onnx.TensorProto.FLOAT)
net.save(net.conv(x, net.filters(8, 32, 1, 1)), net.images(32 + networks.TESTED))
assert net.run("--max-passes", 3).db > 32
