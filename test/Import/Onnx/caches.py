# GroupQueryAttention joins new tokens to its cache. That must be full, unless the caller pads it.
# RUN: %python %s %t %build/test/run-float
import sys

import commands
import numpy as np
from Inputs.fused import grouped, rotations
from onnx_graph import Graph, assert_close, reference

commands.enter_scratch_folder()
g = Graph()
y, present, _ = outputs = grouped(g, 2, 6, [8], *rotations(g, 8), do_rotary=1, local_window_size=4)
# Three of the cache's six places hold tokens.
g.data["x5"][:] = 4
folder = g.save("case", outputs)
message = "seqlens_k must lie from 7 to 7"
commands.refuses(message, sys.argv[2], folder)

commands.succeeds(sys.argv[2], "--pad-caches", folder)
want, got = reference(g, folder), np.load(folder / "simplified.npz")
assert_close(got[y], want[y], 1e-4, "output")
assert_close(got[present][..., 6:, :], want[present][..., 3:5, :], 1e-4, "new keys")
assert np.array_equal(got[present][..., :6, :], g.data["x3"])

# A prompt that is padded on the right gives ONNX Runtime's results for its tokens.
g = Graph()
y = grouped(g, 5, 0, [3, 5], *rotations(g, 8), do_rotary=1)[0]
commands.succeeds(sys.argv[2], g.save("prompt", y))
want, got = reference(g, folder.with_name("prompt"))[y], np.load("prompt/simplified.npz")[y]
assert_close(got[:, 0, :3], want[:, 0, :3], 1e-4, "padded prompt")
assert_close(got[:, 1], want[:, 1], 1e-4, "whole prompt")
