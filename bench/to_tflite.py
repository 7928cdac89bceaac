"""Rewrite a plain convolutional ONNX model as int8 TFLite, which is all that Vela reads.

The result serves to estimate cycles, and not to classify. Its shapes and its weights, which Vela
compresses, are the model's own; activations get one arbitrary scale, and padding is TFLite's.
"""

import importlib
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper

# Enumerations of TFLite's schema.
INT32, INT8 = 2, 9
SAME, VALID = 0, 1
ACTIVATIONS = {"Relu": 1, "Clip": 3}

ACTIVATION_SCALE = 0.05


def schema(name: str) -> Any:
    return importlib.import_module(f"ethosu.vela.tflite.{name}")


class Writer:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.graph = onnx.shape_inference.infer_shapes(model).graph
        self.builder = flatbuffers.Builder()
        self.constants = {t.name: numpy_helper.to_array(t) for t in self.graph.initializer}
        self.shapes = {
            value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim]
            for value in (*self.graph.input, *self.graph.value_info, *self.graph.output)
        }
        self.buffers = [self.table("Buffer")]
        self.tensors: list[int] = []
        self.indices: dict[str, int] = {}
        self.operators: list[int] = []
        self.codes: list[int] = []

    def table(self, kind: str, **fields: Any) -> int:
        """A field is a number, an array of numbers, a string or a list of tables."""
        builder, module = self.builder, schema(kind)
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                fields[name] = builder.CreateNumpyVector(value)
            elif isinstance(value, str):
                fields[name] = builder.CreateString(value)
            elif isinstance(value, list):
                builder.StartVector(4, len(value), 4)
                for item in reversed(value):
                    builder.PrependUOffsetTRelative(item)
                fields[name] = builder.EndVector()
        getattr(module, f"{kind}Start")(builder)
        for name, value in fields.items():
            getattr(module, f"{kind}Add{name}")(builder, value)
        return getattr(module, f"{kind}End")(builder)

    def tensor(
        self, shape: Any, scales: Any, data: NDArray[Any] | None = None, axis: int = 0
    ) -> int:
        scales = np.array(scales, np.float32, ndmin=1)
        if data is not None:
            self.buffers.append(self.table("Buffer", Data=data.ravel().view(np.uint8)))
        quantization = self.table(
            "QuantizationParameters",
            Scale=scales,
            ZeroPoint=np.zeros(len(scales), np.int64),
            QuantizedDimension=axis,
        )
        table = self.table(
            "Tensor",
            Name=f"tensor{len(self.tensors)}",
            Shape=np.array(shape, np.int32),
            Type=INT32 if data is not None and data.dtype == np.int32 else INT8,
            Buffer=0 if data is None else len(self.buffers) - 1,
            Quantization=quantization,
        )
        self.tensors.append(table)
        return len(self.tensors) - 1

    def activation(self, name: str) -> int:
        if name not in self.indices:
            batch, channels, *image = self.shapes[name]
            self.indices[name] = self.tensor([batch, *image, channels], ACTIVATION_SCALE)
        return self.indices[name]

    def weights(self, node: onnx.NodeProto, depthwise: bool) -> list[int]:
        """The filters, channels last and with a scale each, and the bias."""
        real = np.moveaxis(self.constants[node.input[1]], 1, -1)
        scales = np.abs(real).reshape(len(real), -1).max(1).clip(1e-9) / 127
        filters = np.round(real.T / scales).T.astype(np.int8)
        filters = filters.swapaxes(0, 3) if depthwise else filters
        sums = scales * ACTIVATION_SCALE
        bias = (self.constants[node.input[2]] / sums).clip(-(2**30), 2**30).astype(np.int32)
        return [
            self.tensor(filters.shape, scales, filters, 3 if depthwise else 0),
            self.tensor(bias.shape, sums, bias),
        ]

    def translate(self, node: onnx.NodeProto) -> tuple[str, str, list[int], dict[str, int]]:
        """The operator, its kind of options, its further inputs, and the options."""
        given = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        y, x = given.get("strides", (1, 1))
        window = {
            "StrideH": y,
            "StrideW": x,
            "Padding": SAME if any(given.get("pads", ())) else VALID,
        }
        match node.op_type:
            case "Conv" if given.get("group", 1) == 1:
                return "CONV_2D", "Conv2D", self.weights(node, False), window
            case "Conv":
                options = window | {"DepthMultiplier": 1}
                return "DEPTHWISE_CONV_2D", "DepthwiseConv2D", self.weights(node, True), options
            case "Gemm" if given.get("transB"):
                return "FULLY_CONNECTED", "FullyConnected", self.weights(node, False), {}
            case "Add":
                return "ADD", "Add", [self.activation(node.input[1])], {}
            case "MaxPool" | "GlobalAveragePool":
                height, width = given.get("kernel_shape", self.shapes[node.input[0]][2:])
                operator = "MAX_POOL_2D" if node.op_type == "MaxPool" else "AVERAGE_POOL_2D"
                return (
                    operator,
                    "Pool2D",
                    [],
                    window | {"FilterHeight": height, "FilterWidth": width},
                )
        raise NotImplementedError(f"{node.op_type} has no TFLite form here")

    def add(self, node: onnx.NodeProto, activation: onnx.NodeProto | None) -> None:
        operator, kind, inputs, options = self.translate(node)
        if activation:
            options["FusedActivationFunction"] = ACTIVATIONS[activation.op_type]
        code = getattr(schema("BuiltinOperator").BuiltinOperator, operator)
        self.codes.append(self.table("OperatorCode", DeprecatedBuiltinCode=code, BuiltinCode=code))
        table = self.table(
            "Operator",
            OpcodeIndex=len(self.codes) - 1,
            Inputs=np.array([self.activation(node.input[0]), *inputs], np.int32),
            Outputs=np.array([self.activation((activation or node).output[0])], np.int32),
            BuiltinOptionsType=getattr(schema("BuiltinOptions").BuiltinOptions, f"{kind}Options"),
            BuiltinOptions=self.table(f"{kind}Options", **options),
        )
        self.operators.append(table)

    def finish(self) -> bytes:
        activations = {n.input[0]: n for n in self.graph.node if n.op_type in ACTIVATIONS}
        for node in self.graph.node:
            if node.op_type == "Flatten":
                self.indices[node.output[0]] = self.activation(node.input[0])
            elif node.op_type == "Identity":
                self.constants[node.output[0]] = self.constants[node.input[0]]
            elif node.op_type not in (*ACTIVATIONS, "Constant"):
                self.add(node, activations.get(node.output[0]))
        subgraph = self.table(
            "SubGraph",
            Name="main",
            Inputs=np.array([self.activation(self.graph.input[0].name)], np.int32),
            Outputs=np.array([self.activation(self.graph.output[0].name)], np.int32),
            Tensors=self.tensors,
            Operators=self.operators,
        )
        model = self.table(
            "Model", Version=3, OperatorCodes=self.codes, Subgraphs=[subgraph], Buffers=self.buffers
        )
        self.builder.Finish(model, b"TFL3")
        return bytes(self.builder.Output())


def convert(model: Path, result: Path) -> None:
    result.write_bytes(Writer(onnx.load(model)).finish())
