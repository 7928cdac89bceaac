// Tensors whose bytes are in files beside the model's.
#pragma once

#include "npu/Import/Onnx.h"

#include "llvm/Support/MemoryBuffer.h"

#include <set>

namespace onnx {
class ModelProto;
class TensorProto;
} // namespace onnx

namespace npu::frontend {

/// Refuses a file that lies outside the model's folders, or lacks the bytes.
std::unique_ptr<llvm::MemoryBuffer>
readExternal(const onnx::TensorProto &tensor, uint64_t bytes,
             const OnnxOptions &options);

/// The real path of each file that a tensor anywhere in the model names.
std::set<std::string> externalFiles(const onnx::ModelProto &model,
                                    llvm::StringRef modelPath);

} // namespace npu::frontend
