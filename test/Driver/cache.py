# A cache that grows stays on the device, and needs no flag.
# RUN: %python %s %t
import json
from pathlib import Path

import decoder
import numpy as np
from commands import enter_scratch_folder, outputs, refuses, succeeds
from networks import COMPILE, decibels


def run(tokens, *flags, binary="model.npu", **further):
    np.savez("in.npz", input_ids=tokens, **further)
    (logits,) = outputs(binary, "in.npz", "--stats", "stats.json", *flags).values()
    return logits.reshape(-1, decoder.WORDS)


def entry_points():
    return {e["name"]: e for e in json.loads(Path("stats.json").read_text())["entry_points"]}


enter_scratch_folder()
decoder.save()
np.savez("calib.npz", input_ids=decoder.text(24, 48))
np.savez("test.npz", input_ids=decoder.text(4, 70, seed=1))
flags = ("--context", 200, "--dim", "tokens=1,16")
summary = succeeds(*COMPILE, *flags, "--test", "test.npz", "--accuracy", "accuracy.json").stdout
assert "KL divergence" in summary
tested = json.loads(Path("accuracy.json").read_text())["test"]
assert tested["db"] > 25 and 0 < tested["divergence"] < 0.015

# Token by token, as one prompt, and in prompts of 50, far past the lengths of calibration.
tokens = decoder.text(1, 200, seed=2)
want = decoder.float_logits(tokens)
singly = run(tokens.reshape(200, 1, 1))
assert [entry["runs"] for entry in entry_points().values()] == [65, 64, 71, 0, 0, 0]
at_once = run(tokens)
assert [entry["runs"] for entry in entry_points().values()] == [0, 0, 8, 5, 4, 3]
for got in singly, at_once, run(tokens.reshape(4, 1, 50)):
    assert decibels(want, got) > 24 and decibels(want[150:], got[150:]) > 23
for other in ("--engine=step", "--shuffle=3"):
    assert np.array_equal(run(tokens[..., :35], other), run(tokens[..., :35]))

# A short context costs less, the host sends only tokens, and the cache is narrower than float32.
entries = entry_points()
short, full = entries["tokens=1,context=64"], entries["tokens=1,context=200"]
assert short["cycles"] < 0.9 * full["cycles"] and full["host"]["input_bytes"] == 4
assert full["host"]["output_bytes"] == 4 * decoder.WORDS
elements = 200 * len(decoder.PARTS) * decoder.GROUPS * decoder.DEPTH
assert elements < json.loads(Path("stats.json").read_text())["state_bytes"] <= 2 * elements + 4

# The state starts afresh when asked to, and never overflows.
twice = run(np.concatenate([tokens, tokens]), "--reset-every", 1)
assert np.array_equal(twice, np.concatenate([at_once, at_once]))
np.savez("long.npz", input_ids=decoder.text(3, 67))
refuses(
    "sample 2: the cache has room for 200 tokens, and 67 more would follow 134",
    "npu-run",
    "model.npu",
    "--input",
    "long.npz",
)

# A mask and positions are checked, since the device makes its own.
steps = tokens[..., :6].reshape(2, 1, 3)
given = {"attention_mask": np.ones((2, 1, 6)), "position_ids": np.arange(6).reshape(2, 1, 3)}
assert np.array_equal(run(steps, **given), singly[:6])
for name in given:
    np.savez("padded.npz", input_ids=steps, **{name: 0 * given[name]})
    refuses(
        f"input '{name}' has 0 where the device makes 1",
        "npu-run",
        "model.npu",
        "--input",
        "padded.npz",
    )

# Each stage is text that compiles to the same binary, and so is the binary.
for stage in "float", "quantized", "isa":
    succeeds(*COMPILE[:-1], "stage.mlir", *flags, "--emit", stage)
    calib = COMPILE[2:4] if stage == "float" else ()
    succeeds("npu-compile", "stage.mlir", *calib, "-o", "again.npu")
    assert Path("again.npu").read_bytes() == Path("model.npu").read_bytes(), stage
succeeds("npu-translate", "--from-binary", "model.npu", "-o", "stage.mlir")
succeeds("npu-translate", "--to-binary", "stage.mlir", "-o", "again.npu")
assert Path("again.npu").read_bytes() == Path("model.npu").read_bytes()

# The goal may be how often the likeliest token is the float model's.
fresh = decoder.text(20, 48, seed=3)
likeliest = np.concatenate([decoder.float_logits(row) for row in fresh]).argmax(1)
sizes = []
for goal in 0.8, 0.98:
    succeeds(*COMPILE, "--context", 64, "--dim", "tokens=48", "--min-agreement", goal)
    assert np.mean(run(fresh, "--reset-every", 1).argmax(1) == likeliest) > goal - 0.01
    sizes.append(entry_points()["tokens=48,context=64"]["weight_bytes"])
assert sizes[0] < 0.75 * sizes[1]
refuses(
    "the array is 3x1x67, but the model takes 1x48", "npu-run", "model.npu", "--input", "long.npz"
)

# A small context takes prompts too.
succeeds(*COMPILE, "--context", 48)
assert decibels(want[:27], run(tokens[..., :27])) > 24
assert list(entry_points()) == ["tokens=1,context=48", "tokens=24,context=48"]

# With its shapes given, the cache is the host's, as any other input is.
shapes = ["past_key_values.*=1x2x5x16", "*_ids=1x1", "attention_mask=1x6"]
succeeds(*COMPILE[:3], "random", "-o", "fed.npu", *(f"--shape={shape}" for shape in shapes))
assert json.loads(succeeds("npu-run", "fed.npu", "--stats=-").stdout)["state_bytes"] == 0

refuses("64 tokens do not fit a --context of 32", *COMPILE, "--context", 32, "--dim", "tokens=64")
refuses("'past' is a size of the state 'past_key_values.0.key'", *COMPILE, "--dim", "past=4")
refuses("a state can stay on one device only", *COMPILE, "--devices", 2, "--context", 64)
np.savez("single.npz", input_ids=decoder.text(8, 1))
refuses("each sample must be a whole sequence", *COMPILE[:3], "single.npz", "-o", "model.npu")

# Padding would change what these compute.
decoder.save(is_causal=False)
refuses("is not what the whole sequence gives. The model must be causal", *COMPILE)
decoder.save(window=130)
succeeds(*COMPILE[:3], "random", "-o", "model.npu", "--context", 64)
refuses("at tokens=1,context=256, output 'logits' is not what", *COMPILE, "--context", 256)
