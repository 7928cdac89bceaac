"""Transformers with default formats, against float: language_and_vision.py CASE...

`export_models.py` writes the cases `vit` and `minilm`. A classifier is judged by its top-1. A model
with an `attention_mask` is judged by its sentence embeddings, the mean of the unmasked tokens.
"""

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


def measure(tools: common.Tools, case: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "model.npu")
        tools.compile(case, program)
        stats, got = tools.stats(program), tools.outputs(program, case / "test.npz")
    data = common.load(case / "test.npz")
    want = common.float_outputs(case / "model.onnx", data)
    quality = cosines(data, want, got) if "attention_mask" in data else top1(case, want, got)
    db = min(common.decibels(array, got[name]) for name, array in want.items())
    passes, utilization = stats["passes_per_mac"], stats["utilization"]
    busy = f"{utilization * passes:.1%}"
    return [case.name, quality, f"{db:.1f}", f"{passes:.2f}", f"{utilization:.1%}", busy]


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    args = parser.parse_args()
    header = ["model", "accuracy", "dB", "passes a MAC", "utilization", "utilization x passes"]
    common.print_table(header, (measure(args.tools, case) for case in args.cases))


if __name__ == "__main__":
    main()
