# --test gives the figures that the binary and ONNX Runtime give.
# RUN: %python %s %t
import json
from pathlib import Path

import numpy as np
import onnxruntime
from commands import enter_scratch_folder, outputs, refuses, save_classifier, succeeds

enter_scratch_folder()
save_classifier()
random = np.random.default_rng(1)
data = np.float32(random.normal(size=(200, 1, 3, 8, 8)))
np.savez("test.npz", x=data)
session = onnxruntime.InferenceSession("model.onnx")
want = np.float64([session.run(None, {"x": x})[0] for x in data])
labels = np.where(np.arange(200) < 150, want.argmax(-1).ravel(), 0)
np.save("labels.npy", labels)

plain = ["npu-compile", "model.onnx", "--calib=calib.npz", "--terms=1", "-o", "model.npu"]
succeeds(*plain)
binary = Path("model.npu").read_bytes()
testing = [*plain, "--test=test.npz", "--labels=labels.npy"]
summary = succeeds(*testing, "--accuracy=accuracy.json", "--report=report.html").stdout
assert Path("model.npu").read_bytes() == binary

got = outputs("model.npu", "test.npz")["y"]
db = 10 * np.log10(np.sum(want**2) / np.sum((want - got) ** 2))
agreement = np.mean(got.argmax(-1) == want.argmax(-1))
top1, float_top1 = (np.mean(each.argmax(-1).ravel() == labels) for each in (got, want))
assert agreement < 1 and top1 != float_top1
assert f"test         {db:.1f} dB against float on 200 samples, in output 'y'\n" in summary
assert f"agreement    {agreement:.2%}\n" in summary
assert f"top-1        {top1:.2%}, and {float_top1:.2%} in float\n" in summary
written = json.loads(Path("accuracy.json").read_text())["test"]
figures = [written[key] for key in ("db", "agreement", "top1", "float_top1")]
np.testing.assert_allclose(figures, [db, agreement, top1, float_top1], 1e-4)
page = Path("report.html").read_text()
assert f"On test data<b>{db:.1f} dB" in page and f"Top-1<b>{top1:.1%}</b>{float_top1:.1%}" in page

# Data that a run would refuse is measured, which shows how bad it is.
np.savez("loud.npz", x=50 * data)
done = succeeds(*plain, "--test=loud.npz")
assert "warning: loud.npz: input 'x' saturates" in done.stderr
assert float(done.stdout.split("\ntest")[1].split()[0]) < 5

refuses("--labels needs samples to run; name them with --test", *plain, "--labels=labels.npy")
refuses("--test runs a binary, so leave out --emit", *testing, "--emit=isa")
refuses("expected 32 labels", *plain, "--test=calib.npz", "--labels=labels.npy")
refuses("cannot write test.npz: it is an input", *testing, "--accuracy=test.npz")
succeeds(*plain[:-1], "quantized.mlir", "--emit=quantized")
refuses(
    "--test needs the float model", "npu-compile", "quantized.mlir", "--test=test.npz", "-o", "m"
)
