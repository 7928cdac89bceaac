# Layers are named after the modules that PyTorch's exporter recorded.
# RUN: %python %s %t | FileCheck %s
import re

import onnx
from commands import enter_scratch_folder, succeeds
from onnx_graph import Graph


def print_layers(model):
    onnx.save(model, "model.onnx")
    text = succeeds("npu-translate", "--import-onnx", "model.onnx").stdout
    print(*dict.fromkeys(re.findall('npu.layer = "(.*?)"', text)))


enter_scratch_folder()
g = Graph()
x = g.Tanh(g.Add(g.MatMul(g.Exp(g.input(2, 8)), g.weights(8, 8)), g.input(2, 8)))
model = g.model(g.Abs(x))
for node, modules in zip(
    model.graph.node, (["act"], ["block", "block.fc"], ["block", "block.fc"], []), strict=False
):
    node.name = f"node_{node.op_type.lower()}_7"
    node.metadata_props.add(key="pkg.torch.onnx.name_scopes", value=repr(["", *modules, "own"]))
print_layers(model)
# CHECK: act block.fc block.fc/add_7 node_tanh_7 t4_0

# The exporter folds a normalisation into its convolution, and leaves the later module's name.
g = Graph()
model = g.model(g.Conv(g.input(1, 2, 4, 4), g.weights(2, 2, 1, 1)))
(conv,) = model.graph.node
conv.input[1] = model.graph.initializer[0].name = "stem.conv.weight"
conv.metadata_props.add(key="pkg.torch.onnx.name_scopes", value=repr(["", "stem.norm", "own"]))
print_layers(model)
# CHECK-NEXT: stem.conv
