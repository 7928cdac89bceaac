# The session picks entry points by shape, and keeps the state between calls.
# RUN: %python %s %t
import decoder
import numpy as np
import shiftnpu
from commands import enter_scratch_folder
from networks import decibels


def refuses(message, feed):
    try:
        session.run(None, feed)
    except shiftnpu.Error as error:
        assert message in str(error), error
    else:
        raise AssertionError(message)


enter_scratch_folder()
decoder.save()
calib = {"input_ids": decoder.text(16, 32)}
session = shiftnpu.InferenceSession(
    shiftnpu.compile("model.onnx", calib, context=40, dim={"tokens": [1, 8]})
)
assert [(port.name, port.shape) for port in session.get_inputs()] == [("input_ids", [1, None])]

tokens = decoder.text(1, 40, seed=1)[0]
pieces = [session.run(None, {"input_ids": part})[0] for part in np.split(tokens, [19, 20], 1)]
assert [piece.shape[1] for piece in pieces] == [19, 1, 20] and session.runs == [8, 4]
assert decibels(decoder.float_logits(tokens), np.concatenate(pieces, 1)[0]) > 24
refuses("the cache has room for 40 tokens", {"input_ids": tokens[:, :1]})

session.reset_state()
assert np.array_equal(session.run(None, tokens[:, :19])[0], pieces[0])
refuses("the device keeps the state", {"input_ids": tokens[:, :1], "past_key_values.0.key": [0]})
# A run that the device stops leaves no state to go on from.
refuses("indices must lie", {"input_ids": [[decoder.WORDS]]})
refuses("an earlier run failed", {"input_ids": tokens[:, :1]})
session.reset_state()
assert np.array_equal(session.run(None, tokens[:, :19])[0], pieces[0])
