"""Accuracy and cycles of one binary each, with default flags: default_flags.py CASE...

A classifier is judged by its top-1, Whisper's encoder by the transcripts that the float decoder
makes of it, and a model with an `attention_mask` by its sentence embeddings, the mean of the
unmasked tokens. Decibels are those of the worst output.
"""

import importlib
import tempfile
from pathlib import Path

import common
import numpy as np


def cosines(data: common.Arrays, want: common.Arrays, got: common.Arrays) -> str:
    mask, name = data["attention_mask"][..., None], next(iter(want))
    theirs, ours = ((side[name] * mask).sum(-2) for side in (want, got))
    lengths = np.linalg.norm(theirs, axis=-1) * np.linalg.norm(ours, axis=-1)
    values = (theirs * ours).sum(-1) / lengths
    return f"cosine {values.mean():.4f}, at worst {values.min():.4f}"


def top1(case: Path, want: common.Arrays, got: common.Arrays) -> str:
    labels = np.load(case / "labels.npy")
    theirs, ours = common.classes(want), common.classes(got)
    return (
        f"top-1 {np.mean(ours == labels):.1%} (float {np.mean(theirs == labels):.1%}), "
        f"agreement {np.mean(ours == theirs):.1%}"
    )


def transcripts(want: common.Arrays, got: common.Arrays) -> str:
    # Only this case needs them.
    torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")

    def tokens(states: common.Arrays) -> list[list[int]]:
        wrap = transformers.modeling_outputs.BaseModelOutput
        encoded = (wrap(torch.from_numpy(each)) for each in states["last_hidden_state"])
        return [model.generate(encoder_outputs=each, language="en").tolist() for each in encoded]

    same = [theirs == ours for theirs, ours in zip(tokens(want), tokens(got), strict=True)]
    return f"{sum(same)} of {len(same)} transcripts as in float"


def quality(case: Path, data: common.Arrays, want: common.Arrays, got: common.Arrays) -> str:
    if "attention_mask" in data:
        return cosines(data, want, got)
    if "input_features" in data:
        return transcripts(want, got)
    return top1(case, want, got) if (case / "labels.npy").exists() else ""


def measure(tools: common.Tools, case: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "model.npu")
        tools.compile(case, program)
        stats, got = tools.stats(program), tools.outputs(program, case / "test.npz")
    data = common.load(case / "test.npz")
    want = common.float_outputs(case / "model.onnx", data)
    db = min(common.decibels(array, got[name]) for name, array in want.items())
    figures = [f"{db:.1f}", f"{stats['cycles']:,}", f"{stats['passes_per_mac']:.2f}"]
    return [case.name, quality(case, data, want, got), *figures, f"{stats['utilization']:.1%}"]


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    args = parser.parse_args()
    header = ["model", "accuracy", "dB", "cycles", "passes a MAC", "utilization"]
    common.print_table(header, (measure(args.tools, case) for case in args.cases))


if __name__ == "__main__":
    main()
