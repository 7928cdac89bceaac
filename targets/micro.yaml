# The preset `micro`. Copy it to describe a machine of your own; a key that you
# leave out takes the value of `edge`. docs/machine.md explains each key.
name: micro

cell: shift
power_operand: either
units: 16
lanes: 16
exponent_span: 8
accumulator_rows: 256
accumulator_bits: 40
accumulation: two_register
vector_lanes: 16
stages: 4

neuron_buffer: 96 KiB
weight_buffer: 32 KiB
weight_port_bytes: 16

dram_size: 4 GiB
dram_bytes_per_cycle: 4
dram_burst: 16
dram_latency: 40

queue_depth: 32
instruction_cache: 4 KiB
dependency: read_write

link_bytes_per_cycle: 1
link_latency: 250
clock_mhz: 400
