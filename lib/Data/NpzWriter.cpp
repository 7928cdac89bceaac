// Gathers the arrays in a scratch file, and packs them once they are whole.
#include "npu/Data/NpzWriter.h"
#include "Files.h"
#include "npu/Support/Error.h"
#include "npu/Support/Output.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <zip.h>

using namespace llvm;

namespace npu {

static bool isNpy(StringRef path) { return path.ends_with_insensitive(".npy"); }

/// The library's own files move 4 KiB a call, which takes longer than emulating
/// a small model.
static constexpr size_t bufferBytes = 1 << 18;

/// An empty archive that is written to a stream, which keeps any error.
static zip_int64_t writeArchive(void *stream, void *data, zip_uint64_t size,
                                zip_source_cmd_t command) {
  auto &os = *static_cast<raw_fd_ostream *>(stream);
  switch (command) {
  case ZIP_SOURCE_SUPPORTS:
    return ZIP_SOURCE_SUPPORTS_WRITABLE;
  case ZIP_SOURCE_WRITE:
    os.write(static_cast<const char *>(data), size);
    return static_cast<zip_int64_t>(size);
  case ZIP_SOURCE_TELL_WRITE:
    return static_cast<zip_int64_t>(os.tell());
  case ZIP_SOURCE_SEEK_WRITE: {
    auto [offset, whence] = *static_cast<zip_source_args_seek_t *>(data);
    os.seek(offset);
    return whence == SEEK_SET ? 0 : -1;
  }
  default:
    return 0;
  }
}

struct NpzWriter::State {
  /// One `.npy` file within the scratch file.
  struct Member {
    std::string name;
    HostType type;
    uint64_t start, data, end;
    /// Small samples are written many at a time. These bytes go at `pendingAt`.
    std::vector<uint8_t> pending = {};
    uint64_t pendingAt = 0;
  };

  Error flush(Member &member) const {
    Error error = writeAt(scratch->file.FD, member.pendingAt, member.pending);
    member.pending.clear();
    return error;
  }

  Error write(Member &member, uint64_t offset, ArrayRef<uint8_t> bytes) const {
    constexpr size_t mostPending = 1 << 16;
    if (bytes.size() > mostPending / 4)
      return writeAt(scratch->file.FD, offset, bytes);
    if (offset != member.pendingAt + member.pending.size() ||
        member.pending.size() >= mostPending) {
      if (Error error = flush(member))
        return error;
      member.pendingAt = offset;
    }
    append_range(member.pending, bytes);
    return Error::success();
  }

  bool pack(zip_t *archive, const Member &member) const {
    // The first day that a zip file can name, so that equal runs give equal
    // files.
    constexpr uint16_t date = 1 << 5 | 1;
    zip_source_t *source =
        zip_source_file(archive, scratch->file.TmpName.c_str(), member.start,
                        static_cast<int64_t>(member.end - member.start));
    int64_t index = zip_file_add(archive, member.name.c_str(), source,
                                 ZIP_FL_ENC_GUESS | ZIP_FL_OVERWRITE);
    if (index < 0) {
      zip_source_free(source);
      return false;
    }
    return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_dostime(archive, index, 0, date, 0) == 0;
  }

  std::string path;
  std::unique_ptr<Draft> scratch;
  std::vector<Member> members = {};
};

NpzWriter::NpzWriter(std::unique_ptr<State> state) : state(std::move(state)) {}
NpzWriter::~NpzWriter() = default;

Expected<std::unique_ptr<NpzWriter>>
NpzWriter::create(StringRef path, ArrayRef<Port> ports, size_t samples) {
  if (isStandardOutput(path) || isStream(path))
    return makeError("{0}: arrays can be written only to a file", path);
  if (isNpy(path) && ports.size() != 1)
    return makeError(
        "{0}: a .npy holds one array, and there are {1} outputs; name a .npz",
        path, ports.size());
  auto scratch = Draft::create(path);
  if (!scratch)
    return scratch.takeError();
  std::unique_ptr<NpzWriter> writer(new NpzWriter(
      std::make_unique<State>(State{path.str(), std::move(*scratch)})));
  uint64_t end = 0;
  for (const Port &port : ports) {
    Shape shape = port.shape;
    shape.insert(shape.begin(), static_cast<int64_t>(samples));
    HostType type = numpyType(port.type);
    std::string header = npyHeader(type, shape);
    uint64_t start = end;
    end += header.size() + elementCount(shape) * byteWidth(type);
    writer->state->members.push_back(
        {port.name + ".npy", type, start, start + header.size(), end});
    if (Error error = writeAt(writer->state->scratch->file.FD, start,
                              arrayRefFromStringRef(header)))
      return within(path, std::move(error));
  }
  return writer;
}

Error NpzWriter::write(size_t sample, ArrayRef<HostArray> arrays) {
  for (auto [member, given] : zip_equal(state->members, arrays)) {
    std::optional<HostArray> converted;
    if (given.type != member.type)
      converted = cantFail(convert(given, member.type));
    const HostArray &array = converted ? *converted : given;
    if (Error error = state->write(
            member, member.data + sample * array.bytes.size(), array.bytes))
      return within(state->path, std::move(error));
  }
  return Error::success();
}

Error NpzWriter::commit() {
  for (State::Member &member : state->members)
    if (Error error = state->flush(member))
      return within(state->path, std::move(error));
  if (isNpy(state->path))
    return state->scratch->keep();
  auto draft = Draft::create(state->path);
  if (!draft)
    return draft.takeError();
  raw_fd_ostream os((*draft)->file.FD, /*shouldClose=*/false);
  os.SetBufferSize(bufferBytes);
  zip_t *archive = zip_open_from_source(
      zip_source_function_create(writeArchive, &os, nullptr), ZIP_TRUNCATE,
      nullptr);
  if (!archive)
    return makeError("{0}: cannot write the file", state->path);
  std::string problem;
  if (!all_of(state->members,
              std::bind_front(&State::pack, state.get(), archive)) ||
      zip_close(archive) != 0) {
    problem = zip_strerror(archive);
    zip_discard(archive);
  }
  os.flush();
  if (os.has_error())
    problem = os.error().message();
  os.clear_error();
  if (!problem.empty())
    return makeError("{0}: {1}", state->path, problem);
  return (*draft)->keep();
}

} // namespace npu
