"""Synthesize each part of the RTL with Yosys: synthesis.py LIBERTY

It prints each part's area, its longest path and its LUTs, and then the `area` table of a target
file that follows from them. SRAM is left out. It needs a Yosys with `read_slang`, as conda-forge's.

Areas are scaled so that the library's smallest NAND2 is that of Nangate45, and delays by the ratio
of 45 nm to `--nanometres`. Paths have no wires, and end at a register's input.
"""

import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np

#: Square micrometres.
NANGATE_NAND2 = 0.798
ABC = "strash; dc2; &get -n; &nf; &put; topo; buffer -p -N 10; upsize; dnsize; stime -p"
#: Multipliers are Booth's, and registers that hold their value have their clock gated.
YOSYS = """
read_slang -F {folder}/files.f --top {module} --unroll-limit 1000000 {options}
    --blackboxed-module npu_sram;
opt -fast; wreduce; peepopt; opt_clean; booth; alumacc; memory; opt -fast; techmap;
opt_expr; opt_clean; opt_merge; opt_dff; opt_clean;
design -save generic; abc -lut 6 -script {folder}/luts.abc; stat; design -load generic;
clockgate -min_net_size 8 -pos clock_gate E:CK:GCK; dfflibmap -liberty {liberty};
abc -liberty {liberty} -script {folder}/gates.abc; opt_clean; stat -liberty {liberty}
"""


class Part(NamedTuple):
    module: str
    #: Of the target, where they differ from `edge`.
    keys: tuple[str, ...] = ()
    options: str = ""


class Result(NamedTuple):
    square_micrometres: float
    nanoseconds: float
    luts: int


def lanes(count: int) -> tuple[str, ...]:
    return f"lanes={count}", f"vector_lanes={count}", f"stages={count // 2}", "units=16"


def matrix_front(cell: str, units: int) -> Part:
    keys = f"cell={cell}", f"units={units}", f"weight_port_bytes={units}", *lanes(8)[:3]
    return Part("npu_matrix_unit", keys, "--blackboxed-module npu_slave")


def crossbar(ports: int) -> Part:
    return Part("npu_buffers", lanes(2), f"-G ReadPorts={ports} -G WritePorts=3")


#: Parts that grow with the array are built at two small sizes, which give a slope.
PARTS = {
    "slave, shift": Part("npu_slave", ("power_operand=weights",)),
    "slave, shift, either operand": Part("npu_slave"),
    "slave, shift, span 16": Part("npu_slave", ("power_operand=weights", "exponent_span=16")),
    "slave, int4": Part("npu_slave", ("cell=int4",)),
    "slave, int8": Part("npu_slave", ("cell=int8",)),
    "accumulators, 4 lanes": Part("npu_accumulators", lanes(4)),
    "multiply-add": Part("npu_multiply_add"),
    **{f"output stage, {n} lanes": Part("npu_output_stage", lanes(n)) for n in (2, 4)},
    **{f"vector unit, {n} lanes": Part("npu_vector_unit", lanes(n)) for n in (2, 4)},
    **{f"crossbar, {n} read ports": crossbar(n) for n in (2, 4)},
    "reader": Part("npu_reader", lanes(2)),
    "writer": Part("npu_writer", lanes(2)),
    "load": Part("npu_load", lanes(2)),
    "store": Part("npu_store", lanes(2)),
    "bus": Part("npu_bus"),
    "registers": Part("npu_registers"),
    "instruction cache": Part("npu_instruction_cache"),
    "decoder": Part("npu_decoder"),
    "queue and dependency check": Part("npu_queue"),
    "function registers": Part("npu_table_registers"),
    **{
        f"master and weight port, {cell}, {units} units": matrix_front(cell, units)
        for cell, units in [("shift", 32), ("int4", 16), ("int4", 32)]
    },
}


def smallest_nand2(liberty: Path) -> float:
    cells = re.findall(
        r'cell\s*\(\s*"?\w*nand2\w*.*?area\s*:\s*([\d.]+)', liberty.read_text(), re.I | re.S
    )
    return min(map(float, cells))


def last_number(pattern: str, log: str) -> float:
    return float(re.findall(pattern, log)[-1])


def synthesize(part: Part, tools: common.Tools, yosys: str, liberty: Path, nm: float) -> Result:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tools.call("npu-describe", "rtl", "-o", folder, *(f"--set={key}" for key in part.keys))
        (folder / "gates.abc").write_text(ABC)
        (folder / "luts.abc").write_text("strash; if -a")
        script = YOSYS.format(folder=folder, liberty=liberty, **part._asdict())
        log = common.run(yosys, "-p", " ".join(script.split())).stdout
    return Result(
        last_number(r"Chip area for .*: ([\d.]+)", log) * NANGATE_NAND2 / smallest_nand2(liberty),
        last_number(r"Delay *= *([\d.]+) ps", log) / 1000 * 45 / nm,
        int(last_number(r"(\d+) +\$lut", log)),
    )


def line(area: dict[str, float], name: str, sizes: tuple[int, int]) -> tuple[float, float]:
    """What a part gains for each step of its size, and what it would have at size 0."""
    slope, fixed = np.polyfit(sizes, [area[name.format(size)] for size in sizes], 1)
    return slope, fixed


def area_table(area: dict[str, float]) -> dict[str, float]:
    """The readers and writers in each unit are counted with the buffers, as their ports."""
    reader, writer = area["reader"], area["writer"]
    output_lane, output_fixed = line(area, "output stage, {} lanes", (2, 4))
    vector_lane, vector_fixed = line(area, "vector unit, {} lanes", (2, 4))
    read_port, write_ports = line(area, "crossbar, {} read ports", (2, 4))
    master_unit, master_fixed = line(area, "master and weight port, int4, {} units", (16, 32))
    front = "master and weight port, {}, 32 units".format
    # Those of `edge` are 15 that read and 3 that write, and these parts have rows of 32 bytes.
    port = (15 * (read_port + reader) + write_ports + 3 * writer) / 18
    fixed = ("bus", "registers", "instruction cache", "decoder", "function registers")
    return {
        "shift_cell": area["slave, shift"] / 32,
        "shift_exponent": (area["slave, shift, span 16"] - area["slave, shift"]) / 32 / 8,
        "either_operand": (area["slave, shift, either operand"] - area["slave, shift"]) / 32,
        "int4_cell": area["slave, int4"] / 32,
        "int8_cell": area["slave, int8"] / 32,
        # Its six readers have rows of two bytes for each unit.
        "master_unit": master_unit - 6 * reader * 2 / 32,
        "power_lookup": (area[front("shift")] - area[front("int4")]) / 32,
        "accumulator_bit": area["accumulators, 4 lanes"] / 4 / 48,
        "port_byte": port / 32,
        "float_lane": output_lane,
        "vector_extra": vector_lane - output_lane,
        "transfer_unit": (area["load"] + area["store"] - 4 * reader - writer) / 2,
        "decoder": sum(area[name] for name in fixed)
        + (output_fixed + vector_fixed + master_fixed - 5 * reader - 2 * writer),
        "queue_entry": area["queue and dependency check"] / 32,
    }


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("liberty", type=Path)
    parser.add_argument("--nanometres", type=float, default=45, help="of the library's process")
    parser.add_argument("--yosys", default="yosys")
    parser.add_argument("--parts", nargs="+", default=[""], help="the starts of some parts' names")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    names = [name for name in PARTS if name.startswith(tuple(args.parts))]
    area = {}

    def row(name: str) -> list[str]:
        result = synthesize(PARTS[name], args.tools, args.yosys, args.liberty, args.nanometres)
        area[name] = result.square_micrometres
        return [name, f"{area[name]:,.0f}", f"{result.nanoseconds:.1f}", f"{result.luts:,}"]

    with ThreadPoolExecutor(args.jobs) as pool:
        common.print_table(("part", "µm²", "longest path, ns", "LUTs"), pool.map(row, names))
    if len(area) == len(PARTS):
        print("area:")
        for key, value in area_table(area).items():
            print(f"  {key}: {value:.0f}")


if __name__ == "__main__":
    main()
