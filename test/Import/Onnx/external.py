# External data may lie beside the model, or beside the file that the model links to.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
import onnx
from commands import enter_scratch_folder, model, outputs, refuses, succeeds
from numpy.testing import assert_array_equal

enter_scratch_folder()
addend = np.arange(6)
network = model([onnx.helper.make_node("Add", ["x", "w"], ["y"])], {"x": [6]}, ["y"], {"w": addend})
for folder in ("blobs", "snapshot/onnx", "linked", "blobs-of-another"):
    Path(folder).mkdir(parents=True)
onnx.save(network, "blobs/a1", save_as_external_data=True, size_threshold=0, location="weights")
np.save("zeros.npy", np.zeros(6))


def finds(path, data):
    succeeds("npu-compile", path, "-o", "m.npu")
    assert_array_equal(outputs("m.npu", "zeros.npy")["y"], [addend])
    succeeds("npu-translate", "--import-onnx", path)
    listed = succeeds("npu-translate", "--list-external-data", path).stdout
    assert listed == f"{Path(data).resolve()}\n", listed


Path("linked/model.onnx").symlink_to("../blobs/a1")
finds("linked/model.onnx", "blobs/weights")

# As in a Hugging Face cache.
Path("blobs/weights").rename("blobs/b2")
cached, link = Path("snapshot/onnx/model.onnx"), Path("snapshot/onnx/weights")
cached.symlink_to("../../blobs/a1")
link.symlink_to("../../blobs/b2")
finds(cached, "blobs/b2")

Path("blobs/b2").rename("blobs-of-another/b2")
link.unlink()
link.symlink_to("../../blobs-of-another/b2")
refuses("'weights' lies outside the model's folder", "npu-compile", cached, "-o", "m.npu")
