# Multiplier cells get their own formats from the same quantizer (N10, N11).
# RUN: %python %s %t
import commands
import numpy as np
from networks import COMPILE, Network, chain

INT4, INT8 = "--set=cell=int4", "--set=cell=int8"
NARROW = "--activations=fixed8"


def test_passes_follow_the_width():
    net = chain()
    for flags, weights, passes in [
        ((INT8, "--terms=1", NARROW), "fixed8", 1),
        ((INT8, "--weights=fixed16", NARROW), "fixed16", 2),
        ((INT8, "--terms=4", "--activations=fixed16"), "fixed8x2", 4),
        ((INT4, "--terms=1", NARROW), "fixed4", 1),
        ((INT4, "--weights=fixed8", NARROW), "fixed8", 2),
        ((INT4, "--terms=3", NARROW), "fixed4x3", 3),
        ((INT4, "--terms=2", NARROW, "--rounding=nearest"), "fixed8", 2),
    ]:
        result = net.run(*flags)
        assert set(result.column("weights")) == {weights}, result
        assert abs(result.passes - passes) < 0.01, result


def test_each_term_gains():
    net = chain()
    one, two, three = (
        net.run(INT4, f"--terms={terms}", "--activations=fixed16").db for terms in (1, 2, 3)
    )
    # By three terms, the neurons make most of the noise.
    assert one > 17 and two > one + 20 and three > two + 3, (one, two, three)
    # Terms with their own scales beat an integer of as many bits.
    assert two > net.run(INT4, "--weights=fixed8", "--activations=fixed16").db + 0.5


def test_goals_and_budgets():
    net = chain()
    for cell in (INT4, INT8):
        for goal in (25, 50):
            assert net.run(cell, f"--min-db={goal}").db > goal - 1
    whole, mixed = (net.run(INT4, f"--max-passes={passes}") for passes in (1, 1.5))
    assert 1.2 < mixed.passes <= 1.5 and mixed.db > whole.db + 2, (whole, mixed)


def test_integer_weights_stay_exact():
    for cell, least, weights in [(INT4, -8, "fixed4"), (INT8, -128, "fixed8")]:
        net = Network(40)
        matrix = net.random.integers(least, -least, (40, 24))
        matrix[0] = least
        net.save(net.op("MatMul", "x", matrix / 64), np.round(net.noise(32) * 8))
        result = net.run(cell)
        assert result.column("weights") == [weights] and np.array_equal(result.got, net.want), (
            result
        )


def test_computed_weights():
    net = Network(24, 32)
    keys = net.op("Transpose", net.dense("x", 32, 32), perm=[0, 2, 1])
    net.save(net.op("MatMul", net.dense("x", 32, 32), keys), net.noise(32))
    for cell, passes in [(INT8, 1), (INT4, 2)]:
        last = net.run(cell).report["layers"][-1]
        assert (last["weights"], last["passes_per_mac"]) == ("fixed8", passes), last
        assert net.run(cell, "--min-db=60").db > 59


def test_formats_that_a_cell_does_not_take():
    chain()
    for flags, message in {
        (INT8, "--weights=power4"): "an int8 cell multiplies fixed point by fixed point (N10)",
        (INT4, "--activations=power4"): "an int4 cell multiplies fixed point by fixed point (N10)",
        (INT8, "--weights=fixed4"): "only an int4 cell takes 4-bit fixed-point weights",
        (INT8, "--table=ascending"): "--table is for power data",
        (INT4, "--activations=fixed4"): "only weights can be fixed4",
        ("--set=power_operand=weights", "--weights=fixed8"): "takes no fixed-point weights",
    }.items():
        commands.refuses(message, *COMPILE, *flags)
    commands.succeeds(*COMPILE, "--emit=quantized", "-o", "shifts.mlir")
    commands.refuses("does not suit the target", "npu-compile", "shifts.mlir", INT8, "-o", "x.npu")


commands.enter_scratch_folder()
test_passes_follow_the_width()
test_each_term_gains()
test_goals_and_budgets()
test_integer_weights_stay_exact()
test_computed_weights()
test_formats_that_a_cell_does_not_take()
