# RUN: %python %s %t
"""Each mistake in a flag is refused with its cause."""

from pathlib import Path

import commands
import networks
import numpy as np

commands.enter_scratch_folder()
net = networks.chain(samples=2)
Path("word.txt").write_text("0 -1\nhalf zero")
Path("five.txt").write_text("0 -1 -2 -3 zero")
Path("four.txt").write_text("0 -1 -2 zero")
Path("zeros.txt").write_text("zero zero zero zero")

for flags, message in {
    "--weights int8": "--weights: expected fixed4, fixed8, fixed16 or power3 to power8, got 'int8'",
    "--activations power9": "--activations: expected fixed4, fixed8",
    "--weights power4s0": "expected a sign field of 1 to 13 bits",
    "--weights fixed8 --activations fixed8": "a shift cell needs one power operand",
    "--terms 5": "--terms: expected 1 to 4 terms, got 5",
    "--rounding up": "expected one of floor, ceil, round, nearest, got 'up'",
    "--max-passes 0.5": "--max-passes: expected 1 or more",
    "--max-passes 1.5 --terms 2": "take 2.00 passes a MAC; raise --max-passes",
    "--layer conv2": "expected NAME:terms=3",
    "--layer conv2:bits=3": "expected terms, weights or activations, got 'bits'",
    "--layer conw2:terms=3": "is called 'conw2'; the nearest is 'conv2'",
    "--table rising": "'rising' is none of ascending, top_anchored",
    "--table ascending:step=x": "expected a whole number for step, got 'x'",
    "--table word.txt": "word.txt:2: expected an exponent from -127 to 127",
    "--table five.txt": "expected a table of 4, 8, 16, 32, 64 or 128 codes, got 5",
    "--table four.txt": "its 4 codes make power3, not power4",
    "--table zeros.txt": "expected a code that is not zero",
}.items():
    commands.refuses(message, *networks.COMPILE, *flags.split())

net.weights["conv4_1"][0, 0] = np.inf
net.save("conv4", net.images(18))
commands.refuses("layer 'conv4' has weights that are infinite or NaN", *networks.COMPILE)
