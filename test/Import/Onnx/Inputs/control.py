"""Subgraphs and functions."""

import numpy as np
from onnx import AttributeProto, TensorProto, helper
from onnx_graph import Graph, Recipes, ints

recipe = Recipes()


def typed(body, outputs, types):
    graph = body.graph(outputs)
    for output, element in zip(graph.output, types, strict=True):
        output.type.tensor_type.elem_type = element
    return graph


@recipe
def control_flow(g):
    x, rate, real = g.input(4, 3), g.fixed(np.int64(16000)), TensorProto.FLOAT
    taken, other = Graph(prefix="a"), Graph(prefix="b")
    branches = {
        "then_branch": typed(taken, taken.Mul(x, g.weights(3)), [real]),
        "else_branch": typed(other, other.Det(other.Slice(x, ints(0), ints(3))), [real]),
    }
    step = Graph(prefix="s")
    total = step.Add(step.input(4), step.input(4))
    scanned = typed(step, [total, step.Tanh(total)], [real] * 2)
    scan = {"num_scan_inputs": 1, "scan_input_axes": [1], "scan_input_directions": [1]}
    turn = Graph(prefix="l")
    trip, _, state = turn.fixed(np.int64(0)), turn.fixed(np.bool_(True)), turn.input(3)
    row = turn.Mul(state, turn.Gather(x, trip))
    results = [turn.Less(trip, np.int64(2)), row, turn.Neg(row)]
    looped = typed(turn, results, [TensorProto.BOOL, real, real])
    return [
        g.If(g.Equal(rate, np.int64(16000)), **branches),
        *g.Scan(g.input(4), x, body=scanned, outputs=2, **scan),
        *g.Loop(np.int64(9), np.bool_(True), g.input(3), body=looped, outputs=2),
    ]


@recipe
def a_loop_prepares_its_weights_once(g):
    # Transposing them at every trip would pass the limit on computed constants.
    turn = Graph(prefix="l")
    _, goes_on, state = turn.fixed(np.int64(0)), turn.fixed(np.bool_(True)), turn.input(1, 512)
    rotation = np.roll(np.eye(512, dtype=np.float32), 1, axis=0)
    results = [turn.Identity(goes_on), turn.MatMul(state, g.name_of(rotation))]
    body = typed(turn, results, [TensorProto.BOOL, TensorProto.FLOAT])
    return g.Loop(np.int64(300), np.bool_(True), g.input(1, 512), body=body)


@recipe
def local_functions(g):
    def function(name, node, attribute, reference, **fields):
        node.attribute.add(name=attribute, ref_attr_name=reference, type=AttributeProto.FLOAT)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("own", 1)]
        g.functions.append(
            helper.make_function("own", name, ["a"], ["b"], [node], opsets, **fields)
        )

    default = [helper.make_attribute("slope", 0.25)]
    leaky = helper.make_node("LeakyRelu", ["a"], ["b"])
    function("Leak", leaky, "alpha", "slope", attribute_protos=default)
    call = helper.make_node("Leak", ["a"], ["b"], domain="own")
    function("Outer", call, "slope", "given", attributes=["given"])
    x = g.input(9)
    return [g.Leak(x, domain="own"), g.Outer(x, domain="own", given=3.0)]
