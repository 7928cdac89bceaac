"""Fine-tune the demo's network for one power term in every weight and neuron, then compile it.

Needs PyTorch, and the tools on the PATH. The folder gets the tuned model and its program.
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import torch
import training
from prepare import prepare
from torch import nn

EXPONENTS = 7  # of power4, whose eighth code is zero
# Plain rounding puts the top of each table at the least power of two that covers its tensor.
FORMATS = ("--weights=power4", "--activations=power4", "--terms=1", "--rounding=nearest")


def to_power(values: torch.Tensor, top: torch.Tensor | float) -> torch.Tensor:
    """The nearest of zero, `top`, `top / 2` and so on. Gradients pass straight through."""
    with torch.no_grad():
        size = values.abs() / top
        # Adding half of the leading bit carries into the exponent from 1.5 upwards.
        power = ((size.view(torch.int32) + 0x400000) & 0x7F800000).view(torch.float32)
        least = 2.0 ** (1 - EXPONENTS)
        rounded = power.clamp(least, 1) * (size >= least / 2) * values.sign() * top
    return rounded + (values - values.detach())


class Layer(nn.Module):
    """A convolution or a linear layer that reads neurons from 0 to `top`."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, stride: int, pool: bool) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(weight), nn.Parameter(bias)
        self.stride, self.pool = stride, pool
        self.top = float("inf")
        self.rounds = False

    def power_weight(self) -> torch.Tensor:
        peaks = self.weight.detach().abs().amax(tuple(range(1, self.weight.dim())), keepdim=True)
        return to_power(self.weight, peaks)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x, weight = x.clamp(0, self.top), self.weight
        if self.rounds:
            x, weight = to_power(x, self.top), self.power_weight()  # type: ignore[assignment]
        if weight.dim() == 2:
            return nn.functional.linear(x.flatten(1), weight, self.bias)
        x = nn.functional.conv2d(x, weight, self.bias, self.stride, padding=1)
        return nn.functional.max_pool2d(x, 2) if self.pool else x


def read_layers(path: Path) -> list[Layer]:
    """The demo's network, whose batch norms the export has already folded."""
    graph = onnx.load(path).graph
    arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    nodes = [node for node in graph.node if node.op_type in ("Conv", "Gemm")]
    shapes = [(2, False), (1, True), (1, True), (1, False)]
    return [
        Layer(torch.tensor(arrays[node.input[1]]), torch.tensor(arrays[node.input[2]]), *shape)
        for node, shape in zip(nodes, shapes, strict=True)
    ]


@torch.no_grad()
def start_rounding(layers: list[Layer], x: torch.Tensor) -> None:
    """Each top is under the peak of the calibration data, so the compiler finds the same one."""
    for layer in layers:
        layer.top = 2.0 ** float(x.max().log2().floor())
        x = layer(x)
        layer.rounds = True


def export(layers: list[Layer], path: Path) -> None:
    """An ordinary float model: its weights are powers, and the compiler rounds its neurons."""
    for layer in layers:
        layer.weight, layer.rounds = nn.Parameter(layer.power_weight().detach()), False
    training.export(nn.Sequential(*layers), path)


def compiled_top1(folder: Path) -> float:
    commands = (
        ("npu-compile", "tuned.onnx", "--calib", "calib.npz", "-o", "tuned.npu", *FORMATS),
        ("npu-run", "tuned.npu", "--input=test.npz", "--labels=labels.npy", "--stats=stats.json"),
    )
    for command in commands:
        subprocess.run(command, cwd=folder, check=True)
    return float(json.loads((folder / "stats.json").read_text())["top1"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    prepare(folder)
    torch.manual_seed(0)
    layers = read_layers(folder / "model.onnx")
    network = nn.Sequential(*layers)
    scores = {"float": training.top1(network)}
    start_rounding(layers, torch.from_numpy(np.load(folder / "calib.npz")["image"]))
    scores["rounded"] = training.top1(network)
    training.train(
        network, torch.optim.Adam(network.parameters()), epochs=8, rate=0.002, warm_up=0.1
    )
    scores["fine-tuned, in PyTorch"] = training.top1(network)
    export(layers, folder / "tuned.onnx")
    scores["fine-tuned, on the emulator"] = compiled_top1(folder)
    for name, score in scores.items():
        print(f"{name:28} top-1 {score:.2%}")


if __name__ == "__main__":
    main()
