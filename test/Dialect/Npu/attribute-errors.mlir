// RUN: npu-opt %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<4xf32>) {
  // expected-error@below {{unknown attribute npu.devcie; an operator may have npu.layer, npu.device, npu.placement}}
  %a = npu.elementwise abs %x {npu.devcie = 1} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>) {
  // expected-error@below {{unknown attribute npu.plan}}
  %a = npu.elementwise abs %x {npu.plan = "junk"} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>) {
  // expected-error@below {{expected an #npu.placement as npu.placement, got 16}}
  %a = npu.elementwise abs %x {npu.placement = 16} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

// expected-error@below {{unknown attribute npu.device; a module may have npu.target}}
module attributes {npu.device = 1} {}

// -----

// expected-error@below {{unknown attribute npu.device; func.func may have none}}
func.func private @main() attributes {npu.device = 1}

// -----

// expected-error@below {{unknown attribute npu.check; an argument may have npu.port}}
func.func private @main(tensor<4xf32> {npu.check = "never"})

// -----

// expected-error@below {{expected an #npu.port as npu.port, got "x"}}
func.func private @main(tensor<4xf32> {npu.port = "x"})

// -----

// expected-error@below {{unknown attribute npu.prot; a result may have npu.port, npu.state, npu.variants, npu.check}}
func.func private @main() -> (tensor<4xf32> {npu.prot})

// -----

// expected-error@below {{`lanes` must be from 1 to 1024, not 0}}
#a = #npu.target<lanes = 0>

// -----

// expected-error@below {{`lames`}}
#a = #npu.target<lames = 4>
