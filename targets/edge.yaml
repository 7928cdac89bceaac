# The preset `edge`. Copy it to describe a machine of your own; a key that you
# leave out takes the value of `edge`. docs/machine.md explains each key.
name: edge

cell: shift
power_operand: either
units: 32
lanes: 32
exponent_span: 8
accumulator_rows: 512
accumulator_bits: 48
accumulation: two_register
vector_lanes: 32
stages: 8

neuron_buffer: 1 MiB
weight_buffer: 256 KiB
weight_port_bytes: 32

dram_size: 4 GiB
dram_bytes_per_cycle: 16
dram_burst: 32
dram_latency: 100

queue_depth: 32
instruction_cache: 4 KiB
dependency: read_write

link_bytes_per_cycle: 4
link_latency: 500
clock_mhz: 1000
