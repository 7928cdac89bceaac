# The preset `server`. Copy it to describe a machine of your own; a key that you
# leave out takes the value of `edge`. docs/machine.md explains each key.
name: server

cell: shift
power_operand: either
units: 64
lanes: 64
exponent_span: 8
accumulator_rows: 1024
accumulator_bits: 48
accumulation: two_register
vector_lanes: 64
stages: 8

neuron_buffer: 4 MiB
weight_buffer: 1 MiB
weight_port_bytes: 128

dram_size: 4 GiB
dram_bytes_per_cycle: 64
dram_burst: 64
dram_latency: 150

queue_depth: 32
instruction_cache: 4 KiB
dependency: read_write

link_bytes_per_cycle: 16
link_latency: 500
clock_mhz: 1000
