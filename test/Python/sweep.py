# Sweeps share quantization, survive failures, resume, and run on any executor.
# RUN: %python %s %t
import csv
import os
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
import shiftnpu
from commands import call, enter_scratch_folder, refuses, save_classifier, succeeds
from distributed import LocalCluster
from PIL import Image
from shiftnpu.sweeps.plot import pareto_front
from shiftnpu.sweeps.runner import write_results

GRID = {"terms": [1, 2], "array": [8, 16]}


class Recorder(ThreadPoolExecutor):
    """Notes the jobs that it is given, and is interrupted after so many."""

    def __init__(self, limit=None):
        super().__init__(1)
        self.jobs, self.limit = [], limit

    def submit(self, job, *arguments):
        if len(self.jobs) == self.limit:
            self.shutdown()
            raise KeyboardInterrupt
        self.jobs.append(job.__name__)
        return super().submit(job, *arguments)


def sweep(executor):
    return shiftnpu.sweep("model.onnx", "calib.npz", GRID, "out", executor=executor, target="micro")


def rows(folder):
    with open(f"{folder}/sweep.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_resuming(data):
    with suppress(KeyboardInterrupt):
        sweep(first := Recorder(limit=5))
    assert first.jobs == ["quantize"] * 2 + ["measure"] * 3
    points = sweep(second := Recorder())
    assert second.jobs.count("measure") == 1
    assert sweep(third := Recorder()) == points and not third.jobs

    alone = shiftnpu.compile(
        "model.onnx", data, target="micro", terms=2, set={"units": 8, "lanes": 8}
    )
    assert points[2].settings == {"terms": 2, "array": 8}
    assert points[2].figures["cycles"] == shiftnpu.InferenceSession(alone).stats["cycles"]
    assert points[2].figures["db"] > points[0].figures["db"]
    assert Image.open("out/pareto.png").width > 1000

    np.savez("calib.npz", x=data[:16])
    sweep(changed := Recorder())
    assert len(changed.jobs) == 6


def test_workers_in_another_folder():
    Path("elsewhere").mkdir()
    Path("elsewhere/chip.yaml").write_text("units: 64\n")
    Path("chip.yaml").write_text("units: 4\n")
    grid = {"target": ["chip.yaml", "micro"]}
    with ProcessPoolExecutor(1, initializer=os.chdir, initargs=["elsewhere"]) as workers:
        points = shiftnpu.sweep("model.onnx", "random", grid, "paths", executor=workers, terms=1)
    for point in points:
        alone = shiftnpu.compile("model.onnx", "random", terms=1, **point.settings)
        assert point.figures["cycles"] == shiftnpu.InferenceSession(alone).stats["cycles"]


def test_files_that_no_argument_names():
    external = {"save_as_external_data": True, "size_threshold": 0, "location": "weights.bin"}
    onnx.save(onnx.load("model.onnx"), "split.onnx", **external)
    Path("images/cat").mkdir(parents=True)
    Image.new("RGB", (8, 8), "red").save("images/cat/1.png")

    def jobs():
        shiftnpu.sweep(
            "split.onnx", "images", {"terms": [1]}, "split", executor=(run := Recorder())
        )
        return run.jobs

    assert jobs() and not jobs()
    (np.fromfile("weights.bin", np.float32) * 2).tofile("weights.bin")
    assert jobs()
    Image.new("RGB", (8, 8), "blue").save("images/cat/1.png")
    assert jobs()


def test_command():
    command = [sys.executable, "-m", "shiftnpu.sweeps", "model.onnx", "--calib=calib.npz"]
    done = call(*command, "-o", "failing", "--with=terms=1", "--vary=lanes==1+1,8")
    assert done.returncode == 1 and "error: at lanes==1+1: " in done.stderr, done.stderr
    bad, good = rows("failing")
    assert bad["lanes"] == "'=1+1" and "must be a whole number" in bad["error"]
    assert int(good["cycles"]) > 0 and not good["error"]

    for flags, message in {
        "--vary=terms=1 --vary=terms=2": "terms is given twice",
        "--vary=array=8,16 --with=lanes=4": "`array` sets both `units` and `lanes`",
        "--vary=terms=1 --with=set=lanes=4": "`set` cannot be 'lanes=4'",
    }.items():
        refuses(message, *command, "-o", "failing", *flags.split())

    local = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        grid = ["--with=target=micro", "--vary=terms=1,2", "--vary=array=8,16"]
        succeeds(*command, "-o", "dask", *grid, "--dask", cluster.scheduler_address)
    assert rows("dask") == rows("out")


def test_area():
    command = [
        sys.executable,
        "-m",
        "shiftnpu.sweeps",
        "model.onnx",
        "--calib=calib.npz",
        "-o=area",
    ]
    grid = ["--vary=cell=shift,int8", "--vary=neuron_buffer=32KiB,64KiB,1MiB"]
    printed = succeeds(*command, *grid, "--max-area=10").stdout
    table = rows("area")
    assert [row["neuron_buffer"] for row in table] == ["32KiB", "64KiB"] * 2
    assert all(0 < float(row["area_mm2"]) <= 10 for row in table)
    # This model gains nothing from the larger buffer, which costs area and energy.
    assert [row["on_front"] for row in table] == ["1", "0", "1", "0"], table
    assert f"fewest cycles: {min(int(row['cycles']) for row in table):,} in" in printed
    alone = shiftnpu.compile("model.onnx", "calib.npz", set={"cell": "int8"})
    assert float(table[2]["db"]) == float(f"{alone.accuracy['db']:.12g}")
    refuses("no point is within 1 mm²; the smallest has 8.", *command, *grid, "--max-area=1")


def test_front():
    pairs = [(3, 1), (1, 5), (2, 5), (2, 2), (4, 1), (1, 6)]
    points = [shiftnpu.Point({}, {"cycles": x, "cost": y}) for x, y in pairs]
    front = pareto_front(points, lambda point: point.figures["cost"])
    assert [tuple(point.figures.values()) for point in front] == [(1, 5), (2, 2), (3, 1)]


def test_plot():
    """Neither TeX, nor bytes that are no text, nor an exact point stops it."""
    points = [
        shiftnpu.Point({"table": name}, {"cycles": 1, "energy_pj": 1, "area_mm2": 1, "db": db})
        for name, db in [("$\\nonsense$", 20), ("\udcff", np.inf)]
    ]
    write_results(points, "$^$\udcff.onnx", Path("out"))
    assert [(row["table"], row["db"]) for row in rows("out")] == [
        ("$\\nonsense$", "20"),
        ("?", "inf"),
    ]


if __name__ == "__main__":
    enter_scratch_folder()
    test_resuming(save_classifier())
    test_workers_in_another_folder()
    test_files_that_no_argument_names()
    test_command()
    test_area()
    test_front()
    test_plot()
