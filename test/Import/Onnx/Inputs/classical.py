"""The operators of ai.onnx.ml, and those of old opsets."""

import numpy as np
from onnx_graph import Recipes, floats, ints

recipe = Recipes()
ML = {"domain": "ai.onnx.ml"}


@recipe
def linear_models(g):
    x = g.input(6, 4)

    def model(rows, **attributes):
        weights = {"coefficients": g.weights(rows * 4), "intercepts": g.weights(rows)}
        return {name: values.tolist() for name, values in weights.items()} | attributes | ML

    def classify(labels, transform):
        attributes = model(len(labels), classlabels_ints=labels, post_transform=transform)
        return g.LinearClassifier(x, outputs=2, **attributes)

    return [
        *classify([5, 7, 2], "SOFTMAX"),
        *classify([0, 1], "LOGISTIC"),
        *classify([1, 2, 3], "NONE"),
        g.LinearRegressor(x, **model(1)),
        g.LinearRegressor(x, **model(3, targets=3)),
    ]


@recipe
def preprocessing(g):
    x, whole = g.input(5, 3), g.integers(0, 4, 5, 3)
    gaps = g.input_of(np.where(g.weights(g.samples, 5, 3) > 0, np.float32("nan"), 2))
    fill = {"imputed_value_floats": [1.0, 3.0, 5.0], **ML}
    return [
        g.Scaler(x, offset=[1.0, 2.0, 3.0], scale=[0.5, 2.0, 3.0], **ML),
        g.Scaler(whole, offset=[1.0], scale=[0.5], **ML),
        *(g.Normalizer(x, norm=norm, **ML) for norm in ("MAX", "L1", "L2")),
        g.Binarizer(x, threshold=0.5, **ML),
        g.Imputer(gaps, replaced_value_float=np.nan, **fill),
        g.Imputer(gaps, replaced_value_float=2.0, **fill),
        g.Imputer(whole, replaced_value_int64=2, imputed_value_int64s=[9], **ML),
        g.ArrayFeatureExtractor(x, ints(2, 0), **ML),
        g.ArrayFeatureExtractor(g.input(4), g.integers(0, 4, 3), **ML),
        g.FeatureVectorizer(x, g.input(5, 2), inputdimensions=[2, 3], **ML),
        g.OneHotEncoder(whole, cats_int64s=[3, 0, 1], **ML),
        g.OneHotEncoder(whole, cats_int64s=[3, 0, 1, 2], zeros=0, **ML),
    ]


@recipe
def dropped_operators(g):
    g.opset = 8
    x = g.input(1, 3, 2, 2)
    return [g.ImageScaler(x, scale=0.5, bias=[1.0, 2.0, 3.0]), g.Affine(x, alpha=2.0, beta=3.0)]


# ONNX Runtime lacks most operators before opset 7.
@recipe
def opset_6(g):
    g.opset = 6
    name, rows, vector = g.input(2, 3, 3, 3), g.input(2, 3), floats(1, 2, 4)
    x, channels, plane = g.data[name], vector[:, None, None], g.weights(2, 3)
    statistics = {"epsilon": 0.0, "is_test": 1, "spatial": 0}
    g.expected = [
        x + channels,
        x * plane[:, :, None, None],
        x - vector,
        np.where(x < 0, x * channels, x),
        (x - channels) / np.sqrt(channels) * channels + channels,
        g.data[rows] @ plane.T + vector[:2],
        x,
        x.repeat(2, -2).repeat(3, -1),
    ]
    return [
        g.Add(name, vector, broadcast=1, axis=1),
        g.Mul(name, plane, broadcast=1, axis=0),
        g.Sub(name, vector, broadcast=1),
        g.PRelu(name, vector),
        g.BatchNormalization(name, *[vector] * 4, **statistics),
        g.Gemm(rows, plane, vector[:2], broadcast=1, transB=1),
        g.Dropout(name, is_test=1, ratio=0.5),
        g.Upsample(name, height_scale=2.0, width_scale=3.0),
    ]


@recipe
def opset_1(g):
    g.opset = 1
    name = g.input(2, 3)
    x = g.data[name]
    g.expected = [
        np.maximum(x, 0),
        x.reshape(-1, 3, 2),
        np.int32(x),
        np.concatenate([x, x], -1),
        np.tile(x, (1, 3, 1)),
        1.0507 * np.where(x > 0, x, 1.6732 * np.expm1(x)),
    ]
    return [
        g.Relu(name, consumed_inputs=[0]),
        g.Reshape(name, shape=[3, -1]),
        g.Cast(name, to="INT32"),
        g.Concat(name, name),
        g.Tile(name, 3.0, 0.0),
        g.Selu(name),
    ]
