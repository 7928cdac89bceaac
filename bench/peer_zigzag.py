"""ZigZag's best schedule for a model on its own `tpu_like` accelerator."""

import logging
import time
from importlib.resources import files
from pathlib import Path

import onnx
from zigzag.api import get_hardware_performance_zigzag

# That accelerator as a target of ours. Each of its 32 x 32 cells holds 128 bytes of weights.
TARGET_KEYS = ("neuron_buffer=2MiB", "weight_buffer=128KiB", "dram_bytes_per_cycle=8")


def search(model: Path, folder: Path) -> tuple[int, float]:
    """Cycles, and the processor seconds that the search took."""
    inputs = files("zigzag") / "inputs"
    workload = onnx.shape_inference.infer_shapes(onnx.load(model))
    logging.disable(logging.WARNING)
    start = time.process_time()
    _, cycles, *_ = get_hardware_performance_zigzag(
        workload,
        str(inputs / "hardware" / "tpu_like.yaml"),
        str(inputs / "mapping" / "tpu_like.yaml"),
        opt="latency",
        dump_folder=str(folder / "zigzag"),
        loma_show_progress_bar=False,
    )
    return round(cycles), time.process_time() - start
