# A module compiles as it is, and its layers keep their names.
# REQUIRES: torch
# RUN: %python %s
import numpy as np
import shiftnpu
import torch
from networks import decibels
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU())
        self.drop, self.head = nn.Dropout(), nn.Linear(16 * 36, 10)

    def forward(self, image, bias):
        return self.head(self.drop(self.stem(image)).flatten(1)) + bias


torch.manual_seed(0)
net, samples = Net(), (torch.randn(40, 3, 8, 8), torch.randn(40, 10) / 10)
compiled = shiftnpu.compile(net, samples, layer={"head": {"terms": 3}}, dim={"batch": [1, 4]})
assert net.training and net.drop.training
layers = {layer["name"]: layer["weights"] for layer in compiled.accuracy["layers"]}
assert list(layers) == ["stem.0", "head"] and layers["head"] == "power4x3"

image, bias = torch.randn(4, 3, 8, 8), torch.zeros(4, 10)
(got,) = shiftnpu.InferenceSession(compiled).run(None, {"image": image, "bias": bias})
assert got.shape == (4, 10) and decibels(net.eval()(image, bias).detach().numpy(), got) > 23

try:
    shiftnpu.compile(net, (np.ones((8, 5)), np.ones((8, 10))))
except shiftnpu.Error as error:
    assert "the module does not run on the first sample" in str(error)
else:
    raise AssertionError
