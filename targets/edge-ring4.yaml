# Four `edge` devices in a ring, each with its own DRAM and instruction stream.
name: edge-ring4
devices: 4
topology: ring
dram: own
control: own
