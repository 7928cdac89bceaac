# RUN: %python %s %t
"""Tables are narrowed and sums are split until no accumulator can overflow (N8)."""

from pathlib import Path

import commands
import networks

commands.enter_scratch_folder()
net = networks.Network(512, 3, 3)
net.save(net.conv("x", net.filters(4, 512, 1, 1)), net.images(20))
wide = net.run("--weights", "power8", "--terms", 3)
assert len(wide.column("name")) == 1

narrow = net.run("--weights", "power8", "--terms", 3, "--set", "accumulator_bits=26")
assert len(narrow.column("name")) == 1 and narrow.db > 24

split = net.run("--set", "accumulator_bits=20")
assert len(split.column("name")) > 4 and split.db > 24

# A model that was quantized for wide accumulators is refused for narrow ones.
commands.succeeds(*networks.COMPILE, "--activations=fixed16", "--emit=quantized")
Path("model.npu").rename("wide.mlir")
flags = ("wide.mlir", "--set", "accumulator_bits=20", "-o", "model.npu")
commands.refuses("layer 'conv0' needs accumulators of", "npu-compile", *flags)
