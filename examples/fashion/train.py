"""Train the demo's network, and write it to `model.onnx` beside this script. Needs PyTorch."""

from pathlib import Path

import torch
import training
from torch import nn


def block(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Sequential(*block(1, 32, stride=2))
        self.conv2 = nn.Sequential(*block(32, 32, stride=1), nn.MaxPool2d(2))
        self.conv3 = nn.Sequential(*block(32, 64, stride=1), nn.MaxPool2d(2))
        self.classify = nn.Linear(64 * 3 * 3, 10)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.classify(self.conv3(self.conv2(self.conv1(image))).flatten(1))


def main() -> None:
    torch.manual_seed(0)
    network = Network()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    training.train(network, optimizer, epochs=4, rate=0.01, warm_up=0.3)
    print(f"top-1 {training.top1(network.eval()):.2%}")
    training.export(network, Path(__file__).with_name("model.onnx"))


if __name__ == "__main__":
    main()
