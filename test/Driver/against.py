# Each row of --against is what those settings give on their own.
# RUN: %python %s %t
import json
from pathlib import Path

import shiftnpu
from commands import enter_scratch_folder, refuses, save_classifier, succeeds

COMPILE = ["npu-compile", "model.onnx", "--calib=calib.npz", "--set=lanes=16"]

enter_scratch_folder()
save_classifier()
ALONE = {
    "": [],
    "cell=int8": ["--set=cell=int8"],
    "cell=int4, min_db=40": ["--set=cell=int4", "--min-db=40"],
    "lanes=8,energy={dram: 1, leakage: 0}": ["--set=energy={dram: 1, leakage: 0}"],
    "accumulator_bits=22": ["--set=accumulator_bits=22"],
    "target=micro,layer=conv:terms=3,activations=fixed16": [
        "--target=micro",
        "--layer=conv:terms=3,activations=fixed16",
    ],
}
against = [f"--against={settings}" for settings in [*ALONE, "terms=1,min-db=80"][1:]]
done = succeeds(*COMPILE, *against, "--accuracy=rows.json", "--report=page.html", "-o", "first.npu")
*rows, failed = json.loads(Path("rows.json").read_text())["against"]

for row, (settings, flags) in zip(rows, ALONE.items(), strict=True):
    base = [*COMPILE[:-1], "--set=lanes=8"] if settings.startswith("lanes") else COMPILE
    succeeds(*base, *flags, "-o", "alone.npu", "--accuracy=alone.json")
    alone = json.loads(succeeds("npu-run", "alone.npu", "--stats=-").stdout)
    alone["db"] = json.loads(Path("alone.json").read_text())["db"]
    for key in ("cell", "cycles", "energy_pj", "area_mm2", "passes_per_mac", "db"):
        assert row[key] == alone[key], (settings, key, row[key], alone[key])
    assert row["settings"] == settings and f"{row['cycles']:,}" in done.stdout
    if not settings:
        assert Path("alone.npu").read_bytes() == Path("first.npu").read_bytes()

assert "short of 80.0" in failed["error"] and "fails: " in done.stdout.splitlines()[-1]
page = Path("page.html").read_text()
assert page.count('class="estimate"') == len(rows) and "Layers under each setting" in page

# It needs no binary to write, and no real data.
timing = succeeds("npu-compile", "model.onnx", "--calib=random", "--against=clock_mhz=500").stdout
assert "accuracy" not in timing.split("settings")[1] and "(2.00x)" in timing

for settings, message in {
    "int8": "expected KEY=VALUE",
    "cell=int5": "`cell` must be one of shift, int4, int8",
    "cel=int8": "did you mean `cell`?",
    "terms=9": "expected 1 to 4 terms",
    "calib=other.npz": "`calib` must be the same for all",
}.items():
    refuses(message, *COMPILE, f"--against={settings}")
refuses("leave out --emit", *COMPILE, "--against=cell=int8", "--emit=isa", "-o", "x.mlir")

compiled = shiftnpu.compile(
    "model.onnx",
    "calib.npz",
    set={"lanes": 16},
    against=["cell=int8", {"cell": "int4", "min_db": 40}],
)
assert [row["cycles"] for row in compiled.against] == [row["cycles"] for row in rows[:3]]
