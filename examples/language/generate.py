"""Writes text on the emulator, with a language model that Hugging Face has by that name.

    python examples/language/generate.py HuggingFaceTB/SmolLM2-135M-Instruct "Why is the sky blue?"

The first run exports, calibrates and compiles the model, and keeps the binary for later ones.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import export
import numpy as np
import shiftnpu
import torch
import transformers
from numpy.typing import NDArray

CALIBRATION_SAMPLES, CALIBRATION_TOKENS = 32, 128
#: What the model is asked, or goes on from, to write its own calibration text.
OPENINGS = (
    "Explain how a refrigerator works.",
    "The history of the city begins in",
    "Write a Python function that merges two sorted lists.",
    "Once upon a time, a fisherman",
    "What is 17 times 23? Show your working.",
    "In this section of the manual we describe",
    "Give me three tips for sleeping well.",
    "Officials said on Tuesday that",
)


def load(name: str) -> tuple[Any, Any]:
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return model.eval(), transformers.AutoTokenizer.from_pretrained(name)


def prompt_tokens(tokenizer: Any, prompt: str, as_chat: bool = True) -> list[int]:
    if not (as_chat and tokenizer.chat_template):
        return tokenizer(prompt).input_ids
    messages = [{"role": "user", "content": prompt}]
    return tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]


def calibration_text(model: Any, tokenizer: Any, length: int) -> NDArray[np.int64]:
    """Text that the model draws at random itself, which needs no data set."""
    torch.manual_seed(0)
    starts = [
        prompt_tokens(tokenizer, opening, as_chat=index % 2 == 0)
        for index, opening in enumerate(OPENINGS)
    ]
    rows = [starts[sample % len(starts)] for sample in range(CALIBRATION_SAMPLES)]
    tokens, cache = torch.tensor([row[:1] for row in rows]), None
    for place in range(1, length):
        with torch.no_grad():
            result = model(tokens[:, -1:], past_key_values=cache, use_cache=True)
        drawn, cache = (
            torch.multinomial(result.logits[:, -1].softmax(-1), 1),
            result.past_key_values,
        )
        for sample, row in enumerate(rows):
            if place < len(row):
                drawn[sample] = row[place]
        tokens = torch.cat([tokens, drawn], 1)
    return tokens[:, None].numpy()


def prepare(model: Any, tokenizer: Any, folder: Path, context: int) -> None:
    """Writes `model.onnx` and `calib.npz`."""
    folder.mkdir(parents=True, exist_ok=True)
    text = calibration_text(model, tokenizer, min(CALIBRATION_TOKENS, context))
    np.savez(folder / "calib.npz", input_ids=text)
    export.export_causal(model, folder / "model.onnx")


def generate(
    session: shiftnpu.InferenceSession, prompt: Sequence[int], count: int, ends: Sequence[int]
) -> Iterator[int]:
    """The likeliest token each time. The device keeps the cache, so only new tokens go in."""
    session.reset_state()
    new = list(prompt)
    for _ in range(count):
        (logits,) = session.run(["logits"], {"input_ids": np.array([new])})
        new = [int(logits[0, -1].argmax())]
        if new[0] in ends:
            return
        yield new[0]


def seconds_of(entry: dict[str, Any], stats: dict[str, Any]) -> float:
    """Of one run on the device, with the host's transfers."""
    cycles = entry["cycles"] + entry["host"]["input_cycles"] + entry["host"]["output_cycles"]
    return cycles / stats["clock_mhz"] / 1e6


def seconds_so_far(session: shiftnpu.InferenceSession) -> float:
    entries = session.stats.get("entry_points", [session.stats])
    return sum(
        runs * seconds_of(entry, session.stats)
        for runs, entry in zip(session.runs, entries, strict=True)
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", help="a name on Hugging Face, or a folder")
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=64, help="the most to write")
    parser.add_argument("--context", type=int, default=512)
    parser.add_argument("--work", type=Path, help="where the binary is kept (default: build/NAME)")
    args = parser.parse_args()

    folder = args.work or Path("build", Path(args.model).name)
    binary = folder / f"context-{args.context}.npu"
    tokenizer = transformers.AutoTokenizer.from_pretrained(args.model)
    prompt = prompt_tokens(tokenizer, args.prompt)
    if not 0 < len(prompt) <= args.context:
        sys.exit(f"error: the prompt has {len(prompt)} tokens, and may have 1 to {args.context}")
    if not binary.exists():
        print(f"Exporting and compiling into {folder}, which takes minutes.", file=sys.stderr)
        prepare(*load(args.model), folder, args.context)
        compiled = shiftnpu.compile(
            folder / "model.onnx", folder / "calib.npz", context=args.context
        )
        compiled.save(binary)
        print(compiled.summary, file=sys.stderr)

    session = shiftnpu.InferenceSession(binary)
    count = min(args.tokens, args.context - len(prompt) + 1)
    streamer = transformers.TextStreamer(tokenizer)
    for token in generate(session, prompt, count, [tokenizer.eos_token_id]):
        streamer.put(torch.tensor([token]))
    streamer.end()
    print(f"That would take {seconds_so_far(session) * 1e3:.3g} ms on the device.", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except shiftnpu.Error as error:
        sys.exit(f"error: {error}")
