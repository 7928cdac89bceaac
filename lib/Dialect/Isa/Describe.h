// Walks the table of instructions with two callbacks.
#pragma once

#include "npu/Machine/Instruction.h"

namespace npu::Isa {

template <typename OnField, typename OnOperand>
struct Callbacks {
  OnField onField;
  OnOperand onOperand;

  void field(llvm::StringRef name, auto &member, unsigned, const char *) {
    onField(name, member);
  }
  void operand(llvm::StringRef name, auto &member, OperandLayout layout,
               const char *) {
    onOperand(name, member, layout);
  }
};

/// Calls `onField(name, member)` and `onOperand(name, operand, layout)` for an
/// instruction's body, and then `onField` for its device and its layer.
template <typename OnField, typename OnOperand>
void describe(auto &instruction, OnField onField, OnOperand onOperand) {
  Callbacks<OnField, OnOperand> callbacks{onField, onOperand};
  std::visit([&](auto &body) { body.describe(body, callbacks); },
             instruction.body);
  onField("device", instruction.device);
  onField("layer", instruction.layer);
}

inline constexpr auto ignore = [](auto &&...) {};

} // namespace npu::Isa
