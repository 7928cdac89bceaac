"""Exports a Hugging Face decoder to ONNX, with its cache in the layout that Optimum writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers


def build_cache(tensors: Sequence[torch.Tensor]) -> Any:
    """From each layer's keys and values in turn."""
    cache = transformers.DynamicCache()
    for layer in range(len(tensors) // 2):
        cache.update(tensors[2 * layer], tensors[2 * layer + 1], layer)
    return cache


def cache_tensors(cache: Any) -> list[torch.Tensor]:
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


def cache_names(prefix: str, tensors: int) -> list[str]:
    return [f"{prefix}.{n // 2}.{('key', 'value')[n % 2]}" for n in range(tensors)]


class CausalStep(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        position_ids: torch.Tensor,
        past: list[torch.Tensor],
    ) -> tuple[torch.Tensor, ...]:
        cache = build_cache(past)
        result = self.model(
            input_ids,
            attention_mask=attention_mask,
            position_ids=position_ids,
            past_key_values=cache,
            use_cache=True,
        )
        return result.logits, *cache_tensors(cache)


def export_step(
    step: torch.nn.Module,
    past: list[torch.Tensor],
    path: Path,
    fixed: dict[str, torch.Tensor] | None = None,
) -> None:
    """`step` takes what `CausalStep` does, and then the tensors of `fixed` as a list."""
    # The exporter would take a size of 1 for a constant.
    tokens, held = 3, past[0].shape[2]
    inputs: list[Any] = [
        torch.zeros(1, tokens, dtype=torch.int64),
        torch.ones(1, held + tokens, dtype=torch.int64),
        torch.arange(held, held + tokens)[None],
        past,
    ]
    sequence = {1: "sequence_length"}
    free: list[Any] = [sequence, {1: "total_sequence_length"}, sequence]
    free.append([{2: "past_sequence_length"}] * len(past))
    if fixed:
        inputs.append(list(fixed.values()))
        free.append([{}] * len(fixed))
    names = ["input_ids", "attention_mask", "position_ids"]
    torch.onnx.export(
        step.eval(),
        tuple(inputs),
        path,
        input_names=[*names, *cache_names("past_key_values", len(past)), *(fixed or ())],
        output_names=["logits", *cache_names("present", len(past))],
        dynamic_shapes=tuple(free),
        verbose=False,
    )


def export_causal(model: Any, path: Path) -> None:
    with torch.no_grad():
        cache = model(torch.zeros(1, 5, dtype=torch.int64), use_cache=True).past_key_values
    export_step(CausalStep(model), cache_tensors(cache), path)
