// ONNX's element types, and tensors in or beside the model's file.
#pragma once

#include "Builder/GraphBuilder.h"
#include "npu/Import/Onnx.h"

namespace onnx {
class TensorProto;
} // namespace onnx

namespace npu::frontend {

/// Refuses strings, complex numbers and floats of under 16 bits.
Scalar scalarOf(int64_t dataType);

Expr readTensor(GraphBuilder &graph, const onnx::TensorProto &tensor,
                const OnnxOptions &options);
HostArray readHostArray(const onnx::TensorProto &tensor,
                        const OnnxOptions &options);

} // namespace npu::frontend
