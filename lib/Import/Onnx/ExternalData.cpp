// Finds and reads external data, and keeps it within the model's folders.
#include "Onnx/ExternalData.h"

#include "Builder/Refusal.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <onnx.pb.h>

using namespace llvm;
using onnx::TensorProto;

namespace npu::frontend {

using Path = SmallString<128>;

/// The model's folder and, as in ONNX Runtime, that of the file which it links
/// to. In a Hugging Face cache, model and data both link into the second.
static SmallVector<Path, 2> foldersOf(StringRef model) {
  SmallVector<Path, 2> folders;
  StringRef parent = sys::path::parent_path(model);
  if (Path real; !sys::fs::real_path(parent.empty() ? "." : parent, real))
    folders.push_back(real);
  if (Path real; !sys::fs::real_path(model, real))
    folders.emplace_back(sys::path::parent_path(real));
  return folders;
}

/// The real path of a file, which links too must keep inside those folders.
static Path locate(StringRef model, StringRef location) {
  auto refuseAsOutside = [&] {
    refuse("the external data '{0}' lies outside the model's folder", location);
  };
  if (sys::path::is_absolute(location) ||
      is_contained(
          make_range(sys::path::begin(location), sys::path::end(location)),
          ".."))
    refuseAsOutside();
  SmallVector<Path, 2> folders = foldersOf(model);
  Path real;
  auto error = std::make_error_code(std::errc::no_such_file_or_directory);
  for (const Path &folder : folders)
    if (error)
      error = sys::fs::real_path(folder + "/" + location, real);
  if (error)
    refuse("cannot open the external data '{0}': {1}; copy it to the model's "
           "folder",
           location, error.message());
  if (none_of(folders, [&](StringRef folder) {
        return real.starts_with((folder.rtrim('/') + "/").str());
      }))
    refuseAsOutside();
  return real;
}

static std::optional<StringRef> entryOf(const TensorProto &tensor,
                                        StringRef key) {
  for (const auto &entry : reverse(tensor.external_data()))
    if (entry.key() == key)
      return entry.value();
  return std::nullopt;
}

static uint64_t numberOf(const TensorProto &tensor, StringRef key,
                         uint64_t fallback) {
  uint64_t number = fallback;
  if (auto text = entryOf(tensor, key); text && text->getAsInteger(10, number))
    refuse("the external data's {0}, '{1}', is no number", key, *text);
  return number;
}

std::unique_ptr<MemoryBuffer> readExternal(const TensorProto &tensor,
                                           uint64_t bytes,
                                           const OnnxOptions &options) {
  StringRef location = entryOf(tensor, "location").value_or("");
  uint64_t offset = numberOf(tensor, "offset", 0);
  uint64_t length = numberOf(tensor, "length", bytes), size = 0;
  if (!options.path)
    refuse("the external data '{0}' needs the model's path", location);
  Path path = locate(*options.path, location);
  if (options.onRead)
    options.onRead(path);
  if (!sys::fs::is_regular_file(path) || sys::fs::file_size(path, size))
    refuse("the external data '{0}' is not a file", location);
  if (length != bytes || offset > size || bytes > size - offset)
    refuse("expected {0} bytes at offset {1} of the external data '{2}', which "
           "has {3}; it may be truncated, or a Git LFS pointer",
           bytes, offset, location, size);
  auto buffer = MemoryBuffer::getFileSlice(path, bytes, offset);
  if (!buffer)
    refuse("cannot read the external data '{0}': {1}", location,
           buffer.getError().message());
  return std::move(*buffer);
}

namespace {
/// Gathers the locations that the tensors within a part of a model name.
struct Locations {
  void add(const TensorProto &tensor) {
    if (tensor.data_location() == TensorProto::EXTERNAL)
      names.insert(entryOf(tensor, "location").value_or(""));
  }
  void add(const onnx::NodeProto &node) {
    for (const onnx::AttributeProto &attribute : node.attribute()) {
      add(attribute.t());
      add(attribute.g());
    }
  }
  void add(const onnx::GraphProto &graph) {
    addAll(graph.initializer());
    addAll(graph.node());
  }
  void addAll(const auto &parts) {
    for (const auto &part : parts)
      add(part);
  }

  std::set<StringRef> names;
};
} // namespace

std::set<std::string> externalFiles(const onnx::ModelProto &model,
                                    StringRef modelPath) {
  Locations locations;
  locations.add(model.graph());
  for (const onnx::FunctionProto &function : model.functions())
    locations.addAll(function.node());
  std::set<std::string> paths;
  for (StringRef location : locations.names)
    paths.emplace(locate(modelPath, location).str());
  return paths;
}

} // namespace npu::frontend
