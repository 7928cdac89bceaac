// Files and archives that are read and written at offsets.
#include "Files.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <libdeflate.h>
#include <mutex>
#include <unistd.h>
#include <zip.h>

using namespace llvm;

namespace npu {
namespace {

struct OpenFile {
  OpenFile() = default;
  OpenFile(const OpenFile &) = delete;
  ~OpenFile() {
    if (descriptor >= 0)
      close(descriptor);
  }

  Error read(uint64_t offset, MutableArrayRef<uint8_t> into) const {
    while (!into.empty()) {
      ssize_t count = pread(descriptor, into.data(), into.size(),
                            static_cast<off_t>(offset));
      if (count < 0)
        return errorCodeToError(errnoAsErrorCode());
      if (count == 0)
        return makeError("the file is cut short");
      into = into.drop_front(count);
      offset += count;
    }
    return Error::success();
  }

  int descriptor = -1;
};

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using File = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

Expected<Archive> openArchive(const std::string &path) {
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive)
    return makeError("the archive is damaged or cut short");
  return archive;
}

/// A compressed entry has no random access, so it is inflated once, into a
/// nameless temporary file.
struct Entry {
  /// The library compares the checksum once it has read to the end.
  Error inflate() {
    std::vector<uint8_t> chunk(1 << 18);
    uint64_t position = 0;
    while (int64_t count = zip_fread(file.get(), chunk.data(), chunk.size())) {
      if (count < 0 || position + count > size)
        return damaged();
      if (Error error = writeAt(inflated.descriptor, position,
                                ArrayRef(chunk).take_front(count)))
        return within("cannot unpack it in the temporary folder",
                      std::move(error));
      position += count;
    }
    return position == size ? Error::success() : damaged();
  }

  /// Samples are read in any order, and maybe not all, so an entry that is not
  /// compressed is checked as a whole first.
  Error verify(uint32_t expected) {
    std::vector<uint8_t> chunk(1 << 18);
    uint32_t checksum = 0;
    for (uint64_t position = 0; position < size; position += chunk.size()) {
      auto part = MutableArrayRef(chunk).take_front(size - position);
      if (Error error = read(position, part))
        return error;
      checksum = libdeflate_crc32(checksum, part.data(), part.size());
    }
    return checksum == expected ? Error::success() : damaged();
  }

  Error read(uint64_t offset, MutableArrayRef<uint8_t> into) {
    if (inflated.descriptor >= 0)
      return inflated.read(offset, into);
    std::scoped_lock lock(mutex);
    // Small samples are read many at a time.
    constexpr uint64_t readAhead = 1 << 16;
    if (into.size() > readAhead / 4 || offset + into.size() > size)
      return readStored(offset, into);
    if (offset < aheadOffset ||
        offset + into.size() > aheadOffset + ahead.size()) {
      aheadOffset = offset;
      ahead.resize(std::min(readAhead, size - offset));
      if (Error error = readStored(offset, ahead)) {
        ahead.clear();
        return error;
      }
    }
    std::copy_n(ahead.data() + (offset - aheadOffset), into.size(),
                into.begin());
    return Error::success();
  }

  Error readStored(uint64_t offset, MutableArrayRef<uint8_t> into) {
    // A handle that has read the first byte goes on to sum all that follows, at
    // a tenth of libdeflate's speed. So that byte gets a handle of its own.
    File first(offset == 0 ? zip_fopen_index(archive.get(), index, 0) : nullptr,
               zip_fclose);
    zip_file_t *from = first ? first.get() : file.get();
    if (zip_fseek(from, static_cast<int64_t>(offset), SEEK_SET) < 0 ||
        zip_fread(from, into.data(), into.size()) != std::ssize(into))
      return damaged();
    return Error::success();
  }

  static Error damaged() { return makeError("the archive is damaged"); }

  Archive archive{nullptr, zip_discard};
  File file{nullptr, zip_fclose};
  uint64_t index = 0, size = 0;
  OpenFile inflated;
  std::vector<uint8_t> ahead;
  uint64_t aheadOffset = 0;
  std::mutex mutex;
};

} // namespace

Error writeAt(int descriptor, uint64_t offset, ArrayRef<uint8_t> bytes) {
  while (!bytes.empty()) {
    ssize_t count = pwrite(descriptor, bytes.data(), bytes.size(),
                           static_cast<off_t>(offset));
    if (count < 0)
      return errorCodeToError(errnoAsErrorCode());
    bytes = bytes.drop_front(count);
    offset += count;
  }
  return Error::success();
}

Expected<ByteSource> ByteSource::ofFile(StringRef path) {
  auto file = std::make_shared<OpenFile>();
  sys::fs::file_status status;
  std::error_code code = sys::fs::openFileForRead(path, file->descriptor);
  if (!code)
    code = sys::fs::status(file->descriptor, status);
  if (code)
    return errorCodeToError(code);
  return ByteSource{status.getSize(), std::bind_front(&OpenFile::read, file)};
}

ByteSource ByteSource::ofMemory(ArrayRef<uint8_t> bytes) {
  return {bytes.size(),
          [bytes](uint64_t offset, MutableArrayRef<uint8_t> into) {
            copy(bytes.slice(offset, into.size()), into.begin());
            return Error::success();
          }};
}

Expected<std::vector<std::string>> listArchive(const std::string &path) {
  Expected<Archive> archive = openArchive(path);
  if (!archive)
    return archive.takeError();
  std::vector<std::string> names;
  while (const char *name = zip_get_name(archive->get(), names.size(), 0))
    names.emplace_back(name);
  return names;
}

Expected<ByteSource> openArchiveEntry(const std::string &path,
                                      const std::string &name) {
  // Each entry has its own handle, since one is not safe in two threads.
  auto entry = std::make_shared<Entry>();
  if (Error error = openArchive(path).moveInto(entry->archive))
    return error;
  zip_t *archive = entry->archive.get();
  zip_stat_t status;
  entry->file.reset(zip_fopen(archive, name.c_str(), 0));
  if (!entry->file || zip_stat(archive, name.c_str(), 0, &status) < 0)
    return makeError("{0}", zip_strerror(archive));
  entry->index = status.index;
  entry->size = status.size;
  if (status.comp_method != ZIP_CM_STORE) {
    SmallString<64> scratch;
    if (std::error_code code = sys::fs::createTemporaryFile(
            "shiftnpu", "npy", entry->inflated.descriptor, scratch))
      return makeError("cannot unpack it in the temporary folder: {0}",
                       code.message());
    unlink(scratch.c_str());
  }
  if (Error error = status.comp_method == ZIP_CM_STORE
                        ? entry->verify(status.crc)
                        : entry->inflate())
    return error;
  return ByteSource{entry->size, std::bind_front(&Entry::read, entry)};
}

} // namespace npu
