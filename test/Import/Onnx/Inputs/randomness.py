"""Random operators, on given values of their inputs. test/Run/random-inputs.py checks the drawn ones."""

import numpy as np
from onnx import TensorProto
from onnx_graph import Recipes

recipe = Recipes()


@recipe
def formulas_of_random_inputs(g):
    name = g.input_of(np.float32(g.rng.random((g.samples, 3, 4))))
    x = g.data[name]
    outputs = [
        g.RandomNormal(shape=[3, 4], mean=1.0, scale=2.0, seed=3.0),
        g.RandomNormalLike(name),
        g.RandomUniform(shape=[3, 4], low=-1.0, high=3.0),
        g.RandomUniformLike(name, dtype=TensorProto.DOUBLE),
        g.Bernoulli(name),
        g.Multinomial(name, sample_size=4),
    ]
    model, given = g.model(outputs), np.float32(g.rng.random(x.shape))
    for index, output in enumerate(outputs):
        g.data[f"random.{'normal' if index < 2 else 'uniform'}.{output}"] = given
    shares = np.cumsum(np.exp(x), -1) / np.exp(x).sum(-1, keepdims=True)
    classes = (shares[..., None, :] <= given[..., None]).sum(-1, dtype=np.int32)
    g.expected = [
        2 * given + 1,
        given,
        4 * given - 1,
        np.float64(given),
        np.float32(given < x),
        classes,
    ]
    return model
