"""Train the demo's network, and write it to `model.onnx` beside this script. Needs PyTorch."""

from pathlib import Path

import dataset
import torch
from torch import nn

EPOCHS = 4
BATCH = 128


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


def train(network: nn.Module) -> None:
    images, labels = map(torch.from_numpy, dataset.load("train"))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    steps = EPOCHS * -(-len(images) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(images[batch]), labels[batch]).backward()
            optimizer.step()
            schedule.step()


def main() -> None:
    torch.manual_seed(0)
    network = Network()
    # This layout trains faster on a processor.
    train(network.to(memory_format=torch.channels_last))  # type: ignore[call-overload]
    network.eval()
    images, labels = map(torch.from_numpy, dataset.load("t10k"))
    with torch.no_grad():
        print(f"top-1 {(network(images).argmax(1) == labels).float().mean():.2%}")
    path = Path(__file__).with_name("model.onnx")
    names = {"input_names": ["image"], "output_names": ["scores"]}
    torch.onnx.export(network, (images[:1],), path, opset_version=17, dynamo=False, **names)  # type: ignore[arg-type]


if __name__ == "__main__":
    main()
