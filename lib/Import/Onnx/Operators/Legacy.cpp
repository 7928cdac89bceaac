// The forms that operators had before opset 7, and operators of that time that
// the standard has since dropped.
#include "Onnx/Table.h"
#include "Onnx/Tensors.h"

#include <onnx.pb.h>

namespace npu::frontend {

/// The second operand broadcast only when told, and then from a named axis on.
static void alignSecondOperand(Node &n) {
  if (n.getFlag("broadcast") && n.hasAttribute("axis") && n[1].count() > 1) {
    int64_t after = n[0].rank() - n[0].axis(n.getInt("axis")) - n[1].rank();
    if (after < 0)
      refuse("cannot broadcast {0} to {1} from axis {2}", str(n[1].shape()),
             str(n[0].shape()), n.getInt("axis"));
    n.setInput(1, n[1].reshape(join({n[1].shape(), Shape(after, 1)})));
  }
  n.ignore({"axis"});
}

/// A vector was one value for each channel.
static void alignWithChannels(Node &n, size_t input) {
  if (n[input].rank() == 1 && n[0].rank() > 1)
    n.setInput(input, along(n[input], n[0], 1));
}

/// Gives a node the inputs that it has in later opsets.
static void modernize(StringRef name, Node &n) {
  n.ignore({"consumed_inputs"});
  if (llvm::is_contained({"Add", "And", "Div", "Equal", "Greater", "Less",
                          "Mul", "Or", "Pow", "Sub", "Xor"},
                         name)) {
    alignSecondOperand(n);
  } else if (name == "Gemm") {
    n.ignore({"broadcast"});
  } else if (name == "GRU" || name == "LSTM" || name == "RNN") {
    n.ignore({"output_sequence"});
  } else if (name == "PRelu") {
    alignWithChannels(n, 1);
  } else if (name == "BatchNormalization" || name == "Dropout") {
    if (!n.getFlag("is_test", true))
      refuse("the model is in training mode; export it for inference");
    for (size_t input = 1; input < n.inputCount(); ++input)
      alignWithChannels(n, input);
  } else if (name == "Reshape" && n.opset() < 5) {
    n.setInput(1, n.graph().list(n.getInts("shape")));
  } else if (name == "Tile" && n.opset() < 6) {
    Shape counts(n[0].rank(), 1);
    counts[n[0].axis(n.integer(2))] = n.integer(1);
    n.setInput(1, n.graph().list(counts));
  } else if (name == "Upsample" && n.hasAttribute("height_scale")) {
    std::array scales{1.0, 1.0, n.getFloat("height_scale"),
                      n.getFloat("width_scale")};
    n.setInput(1, n.graph().tabulate(scales.size(), float32, [&](int64_t axis) {
      return scales[axis];
    }));
  }
}

static Expr castByName(Node &n) {
  onnx::TensorProto::DataType type{};
  if (!onnx::TensorProto::DataType_Parse(n.getString("to"), &type))
    refuse("'{0}' is no element type", n.getString("to"));
  return convert(n[0], scalarOf(type));
}

Exprs importAtOpset(StringRef name, Node &n) {
  // The name of an operator in another domain has a dot.
  if (n.opset() >= 7 || name.contains('.'))
    return importAs(name, n);
  modernize(name, n);
  if (name == "Cast" && n.opset() < 6)
    return {castByName(n)};
  if (name == "Concat" && n.opset() < 4)
    return {concat(n.inputsFrom(0), n.getInt("axis", 1))};
  if (name == "Selu" && n.opset() < 6)
    return n.call(name, n[0],
                  {{"alpha", n.getFloat("alpha", 1.6732)},
                   {"gamma", n.getFloat("gamma", 1.0507)}});
  return importAs(name, n);
}

static Expr imageScaler(Node &n) {
  Expr y = n[0] * n.getFloat("scale", 1);
  return n.hasAttribute("bias") ? y + along(n.getFloatTensor("bias"), y, 1) : y;
}

Family legacyOperators() {
  return {"Dropped from the standard",
          {{"Affine",
            [](Node &n) {
              return n[0] * n.getFloat("alpha", 1) + n.getFloat("beta", 0);
            }},
           {"ImageScaler", imageScaler}}};
}

} // namespace npu::frontend
