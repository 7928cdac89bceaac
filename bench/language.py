"""A causal language model on `edge`, with default formats: language.py NAME --json FILE

`tokens_per_second` is of decoding at a context of 128, with the host's transfers. `bus_bound` is
the same if only the weights crossed the bus, once. `perplexity`, `float_perplexity` and `agreement`
on the highest score are on Python's language reference, and calibration is on text that the model
writes itself. Each window of that reference runs as a prompt and then token by token.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import common
import numpy as np
import torch

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "examples" / "language"), str(ROOT / "build" / "python")]

import generate  # noqa: E402
import shiftnpu  # noqa: E402

CONTEXT = 128
#: Not a multiple of a prompt's pieces, so that the last tokens are decoded one by one.
WINDOW = 2 * CONTEXT + 4


def windows(tokenizer: Any, count: int) -> list[list[int]]:
    texts = (" ".join(text.split()[:1000]) for text in sorted(set(topics.values())))
    long = [row[:WINDOW] for text in texts if len(row := tokenizer(text).input_ids) >= WINDOW]
    return long[:: max(len(long) // count, 1)][:count]


def quality(model: Any, session: Any, rows: list[list[int]]) -> dict[str, float]:
    losses, agreements, divergences = [], [], []
    for row in rows:
        session.reset_state()
        (ours,) = session.run(["logits"], {"input_ids": np.array([row])})
        with torch.no_grad():
            theirs = model(torch.tensor([row])).logits
        logs = torch.cat([torch.from_numpy(ours), theirs])[:, :-1].log_softmax(-1)
        losses.append(-logs[:, range(len(row) - 1), row[1:]].mean(1).numpy())
        agreements.append(float((logs[0].argmax(-1) == logs[1].argmax(-1)).float().mean()))
        divergences.append(float((logs[1].exp() * (logs[1] - logs[0])).sum(-1).mean()))
    perplexity, in_float = np.exp(np.mean(losses, 0)).tolist()
    return {
        "perplexity": perplexity,
        "float_perplexity": in_float,
        "agreement": float(np.mean(agreements)),
        "divergence": float(np.mean(divergences)),
    }


def speed(stats: common.Stats) -> dict[str, float]:
    decoding = next(
        entry
        for entry in stats["entry_points"]
        if entry["context"] >= CONTEXT and set(entry["dims"].values()) == {1}
    )
    bytes_per_second = stats["dram_bytes_per_cycle"] * stats["clock_mhz"] * 1e6
    return {
        "tokens_per_second": 1 / generate.seconds_of(decoding, stats),
        "bus_bound": bytes_per_second / decoding["weight_bytes"],
    }


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("name", help="on Hugging Face, or a folder")
    parser.add_argument("--json", type=Path)
    parser.add_argument("--windows", type=int, default=16, help=f"of {WINDOW} tokens, to test on")
    parser.add_argument("--work", type=Path, help="keeps the exported model, to use it again")
    args = parser.parse_args()
    model, tokenizer = generate.load(args.name)
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.work or Path(scratch)
        binary = folder / "model.npu"
        if not (folder / "model.onnx").exists():
            generate.prepare(model, tokenizer, folder, CONTEXT)
        start = time.monotonic()
        usage = args.tools.usage(
            "npu-compile", folder / "model.onnx", "--calib", folder / "calib.npz", "-o", binary
        )
        seconds = time.monotonic() - start
        session = shiftnpu.InferenceSession(binary)
    figures = {
        **speed(session.stats),
        **quality(model, session, windows(tokenizer, args.windows)),
        "compile_seconds": seconds,
        "compile_processor_seconds": usage.seconds,
        "compile_peak_gib": usage.peak_bytes / 2**30,
    }
    common.print_table(["figure", args.name], ([key, f"{x:.4g}"] for key, x in figures.items()))
    if args.json:
        args.json.write_text(json.dumps(figures, indent=2) + "\n")


if __name__ == "__main__":
    main()
