"""What `train.py` and `finetune.py` share: the training loop, the score and the export."""

from pathlib import Path

import dataset
import torch
from torch import nn

BATCH = 128


def train(
    network: nn.Module, optimizer: torch.optim.Optimizer, epochs: int, rate: float, warm_up: float
) -> None:
    """The learning rate rises to `rate` over the share `warm_up` of the steps, and then falls."""
    # This layout trains faster on a processor.
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    images, labels = map(torch.from_numpy, dataset.load("train"))
    steps = epochs * -(-len(images) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, steps, pct_start=warm_up)
    for _ in range(epochs):
        for batch in torch.randperm(len(images)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(images[batch]), labels[batch]).backward()
            optimizer.step()
            schedule.step()


@torch.no_grad()
def top1(network: nn.Module) -> float:
    images, labels = map(torch.from_numpy, dataset.load("t10k"))
    classes = torch.cat([network(batch).argmax(1) for batch in images.split(BATCH)])
    return float((classes == labels).float().mean())


def export(network: nn.Module, path: Path) -> None:
    torch.onnx.export(
        network,
        (torch.zeros(1, 1, 28, 28),),
        path,
        input_names=["image"],
        output_names=["scores"],
        opset_version=17,
        dynamo=False,
    )
