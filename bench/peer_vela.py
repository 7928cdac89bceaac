"""Vela's estimate of a model's cycles on Ethos-U85-1024."""

import csv
import sys
from pathlib import Path

import common
import to_tflite

# As much as the two buffers of `edge`.
SRAM_BYTES = (1024 + 256) * 1024
# The DRAM of Vela's mid-range system, as a target of ours.
TARGET_KEYS = ("dram_bytes_per_cycle=12", "dram_burst=128", "dram_latency=500")


def estimate(model: Path, folder: Path) -> int:
    to_tflite.convert(model, folder / "vela.tflite")
    words = [sys.executable, "-m", "ethosu.vela", str(folder / "vela.tflite")]
    words += ["--accelerator-config=ethos-u85-1024", "--config=Arm/vela.ini"]
    words += ["--system-config=Ethos_U85_SYS_DRAM_Mid", "--memory-mode=Dedicated_Sram"]
    words += [f"--arena-cache-size={SRAM_BYTES}", f"--output-dir={folder}"]
    summary = common.run(*words).stdout
    if "CPU operators = 0 " not in summary:
        sys.exit(f"Vela left part of {model} to the processor, and does not count it:\n{summary}")
    with next(folder.glob("vela_summary_*.csv")).open() as table:
        return round(float(next(csv.DictReader(table))["cycles_total"]))
