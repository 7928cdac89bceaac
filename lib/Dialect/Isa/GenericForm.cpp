// An instruction as an attribute, for MLIR's generic form and its bytecode: a
// dictionary of the fields that differ from their defaults, by the manual's
// names.
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Machine/Encoding.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;

/// Calls `visit(name, member)` for the fields of the word, and for the layer.
static void forEachEntry(auto &instruction, auto visit) {
  forEachField(instruction, [&](const Field &field, auto &member) {
    visit(field.fullName(), member);
  });
  visit("layer", instruction.layer);
}

template <typename T>
static Attribute toAttribute(Builder builder, T value) {
  if constexpr (NamedEnum<T>)
    return builder.getStringAttr(nameOf(value));
  else if constexpr (std::is_same_v<T, float>)
    return builder.getF32FloatAttr(value);
  else if constexpr (std::is_same_v<T, bool>)
    return builder.getBoolAttr(value);
  else
    return builder.getI64IntegerAttr(static_cast<int64_t>(value));
}

/// Whether the attribute is one that toAttribute() could have given.
template <typename T>
static bool fromAttribute(Attribute attribute, T &value) {
  if constexpr (NamedEnum<T>) {
    if (auto text = dyn_cast<StringAttr>(attribute))
      value = parseEnum<T>(text).value_or(value);
  } else if constexpr (std::is_same_v<T, float>) {
    if (auto real = dyn_cast<FloatAttr>(attribute);
        real && real.getType().isF32())
      value = real.getValue().convertToFloat();
  } else if (auto integer = dyn_cast<IntegerAttr>(attribute)) {
    value = static_cast<T>(integer.getValue().getLimitedValue());
  }
  return attribute == toAttribute(Builder(attribute.getContext()), value);
}

Attribute Isa::convertToAttribute(MLIRContext *context,
                                  const Instruction &instruction) {
  Builder builder(context);
  const Instruction plain = {bodyWithOpcode(instruction.body.index())};
  SmallVector<Attribute, 64> defaults;
  forEachEntry(plain, [&](StringRef, auto value) {
    defaults.push_back(toAttribute(builder, value));
  });
  NamedAttrList fields;
  fields.append("opcode", builder.getStringAttr(mnemonicOf(instruction.body)));
  const Attribute *byDefault = defaults.begin();
  forEachEntry(instruction, [&](StringRef name, auto value) {
    if (Attribute field = toAttribute(builder, value); field != *byDefault++)
      fields.append(name, field);
  });
  return fields.getDictionary(context);
}

LogicalResult
Isa::convertFromAttribute(Instruction &instruction, Attribute attribute,
                          function_ref<InFlightDiagnostic()> emitError) {
  NamedAttrList fields(dyn_cast<DictionaryAttr>(attribute));
  auto mnemonic = dyn_cast_if_present<StringAttr>(fields.erase("opcode"));
  size_t opcode = 0;
  while (mnemonic && opcode < opcodeCount &&
         mnemonicOf(bodyWithOpcode(opcode)) != mnemonic.getValue())
    ++opcode;
  if (!mnemonic || opcode == opcodeCount)
    return emitError() << "expected a dictionary with an instruction's opcode";
  instruction = {bodyWithOpcode(opcode)};
  forEachEntry(instruction, [&](StringRef name, auto &member) {
    if (Attribute field = fields.get(name);
        field && fromAttribute(field, member))
      fields.erase(name);
  });
  if (fields.empty())
    return success();
  return emitError() << mnemonic.getValue() << " has no field "
                     << fields.begin()->getName() << " that can be "
                     << fields.begin()->getValue();
}
