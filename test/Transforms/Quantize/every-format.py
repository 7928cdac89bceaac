# RUN: %python %s %t
"""Each product, table, width and rounding reaches the emulator with the accuracy it should have."""

from pathlib import Path

import commands
import networks

commands.enter_scratch_folder()
net = networks.Network(8, 6, 6)
x = net.op("Relu", net.conv("x", net.filters(8, 8, 3, 3)))
net.save(net.conv(x, net.filters(8, 8, 1, 1)), net.images(32))
Path("own.txt").write_text("\ufeff# two zero codes\r\nzero, 3, 2, 1\r\n0 -1 zero -2\r\n")
Path("full.txt").write_text("0 -1 -2 -3 -4 -5 -6 -7")

for flags, weights, activations, db in [
    ("--weights power3 --terms 3", "power3x3", "fixed", 25),
    ("--weights power8 --terms 2", "power8x2", "fixed", 24),
    ("--weights power4s3 --terms 2", "power6x2", "fixed", 24),
    ("--weights fixed8 --terms 3", "fixed8", "power4x3", 28),
    ("--weights fixed16 --activations power5 --terms 2", "fixed16", "power5x2", 20),
    ("--activations power8 --terms 2", "power4x2", "power8x2", 19),
    ("--terms 2 --table ascending:offset=-6", "power4x2", "fixed", 24),
    ("--terms 2 --table top_anchored", "power4x2", "fixed", 23),
    ("--terms 3 --table descending:offset=2,step=2", "power4x3", "fixed", 22),
    ("--terms 2 --table zero_flag", "power4x2", "fixed", 23),
    ("--terms 2 --table twos_complement", "power4x2", "fixed", 23),
    ("--terms 2 --table own.txt", "power4x2", "fixed", 24),
    ("--table full.txt", "power4x2", "fixed", 24),
    ("--terms 4 --rounding floor", "power4x4", "fixed", 20),
    ("--terms 4 --rounding ceil", "power4x4", "fixed", 12),
    ("--terms 2 --rounding nearest", "power4x2", "fixed", 20),
]:
    result = net.run(*flags.split())
    assert result.column("weights")[0] == weights, (flags, result)
    assert activations in result.column("activations")[1], (flags, result)
    assert result.db > db and -2 < result.db - result.report["db"] < 4, (flags, result)

commands.succeeds(*networks.COMPILE, "--terms=1", "--table=own.txt", "--emit=quantized")
assert "[zero, 3, 2, 1, 0, -1, zero, -2]" in Path("model.npu").read_text()

# A reduction cannot write power data, so a conversion follows it.
net = networks.Network(8, 6, 6)
net.save(net.op("MatMul", net.op("ReduceMax", "x", axes=[3]), net.filters(1, 4)), net.images(32))
assert net.run("--activations=power4", "--terms=4").db > 24
