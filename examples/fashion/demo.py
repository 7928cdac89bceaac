"""Compile the Fashion-MNIST network two ways, and compare with float and with multipliers.

demo.py FOLDER
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from prepare import prepare

ROW = "{:16}{:>8}{:>14}{:>10}{:>13}{:>14}"


def shell(command: str) -> None:
    print(f"\n$ {command}", flush=True)
    subprocess.run(command.split(), check=True)


def float_row() -> str:
    session = onnxruntime.InferenceSession("model.onnx")
    images = np.load("test.npz")["image"]
    classes = [session.run(None, {"image": image[None]})[0].argmax() for image in images]
    accuracy = np.mean(classes == np.load("labels.npy"))
    size = sum(len(tensor.raw_data) for tensor in onnx.load("model.onnx").graph.initializer)
    return ROW.format("float32", f"{accuracy:.2%}", "", "", "", f"{size / 1024:.1f} KiB")


def emulated_row(title: str, name: str, flags: str) -> str:
    shell(f"npu-compile model.onnx --calib calib.npz -o {name}.npu --report {name}.html {flags}")
    shell(f"npu-run {name}.npu --input test.npz --labels labels.npy --stats {name}.json")
    stats = json.loads(Path(f"{name}.json").read_text())
    return ROW.format(
        title,
        f"{stats['top1']:.2%}",
        f"{stats['passes_per_mac']:.2f}",
        f"{stats['cycles']:,}",
        f"{stats['utilization']:.1%}",
        f"{stats['weight_bytes'] / 1024:.1f} KiB",
    )


def main() -> None:
    folder = Path(sys.argv[1])
    prepare(folder)
    os.chdir(folder)
    rows = [
        float_row(),
        emulated_row("default", "model", ""),
        emulated_row("--min-db 35", "closer", "--min-db 35"),
    ]
    print("\nFashion-MNIST's 10,000 test images, on the edge target:\n")
    print(ROW.format("", "top-1", "passes a MAC", "cycles", "utilization", "weights"))
    print(*rows, sep="\n")
    print(f"\nOpen {folder / 'model.html'} to see each layer.")
    print(
        f"\nWould multipliers do better? {folder / 'cells.html'} will have each layer and a plot."
    )
    shell(
        "npu-compile model.onnx --calib calib.npz --test test.npz --labels labels.npy"
        " --report cells.html --against cell=int8 --against cell=int4"
    )


if __name__ == "__main__":
    main()
