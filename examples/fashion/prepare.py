"""Write the demo's model and data into a folder: prepare.py FOLDER"""

import shutil
import sys
from pathlib import Path

import dataset
import numpy as np

CALIBRATION_SAMPLES = 128


def prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(Path(__file__).with_name("model.onnx"), folder / "model.onnx")
    calibration, _ = dataset.load("train", CALIBRATION_SAMPLES)
    images, labels = dataset.load("t10k")
    np.savez(folder / "calib.npz", image=calibration)
    np.savez(folder / "test.npz", image=images)
    np.save(folder / "labels.npy", labels)


if __name__ == "__main__":
    prepare(Path(sys.argv[1]))
