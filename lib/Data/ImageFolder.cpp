// Finds a folder's images, and puts them in order.
#include "npu/Data/ImageFolder.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace llvm;

namespace npu {

constexpr std::array readableSuffixes{".png",  ".jpg", ".jpeg", ".jpe", ".jfif",
                                      ".webp", ".tif", ".tiff", ".bmp", ".dib",
                                      ".gif",  ".pbm", ".pgm",  ".ppm", ".pnm"};
/// Skipping these would leave samples out.
constexpr std::array unreadableSuffixes{
    ".avif", ".heic", ".heif", ".jxl", ".jp2", ".j2k", ".exr",
    ".hdr",  ".pfm",  ".pam",  ".tga", ".qoi", ".dcm"};

static bool isHidden(StringRef path) {
  return sys::path::filename(path).starts_with(".");
}

static bool hasSuffix(StringRef path, ArrayRef<const char *> suffixes) {
  return !isHidden(path) &&
         is_contained(suffixes, sys::path::extension(path).lower());
}

bool isImageName(StringRef path) { return hasSuffix(path, readableSuffixes); }

static std::string withoutLeadingZeros(StringRef name) {
  std::string result;
  for (auto [at, letter] : enumerate(name)) {
    bool leads = result.empty() || !isDigit(result.back());
    if (!(letter == '0' && leads && at + 1 < name.size() &&
          isDigit(name[at + 1])))
      result += letter;
  }
  return result;
}

bool comesBefore(StringRef a, StringRef b) {
  int order =
      StringRef(withoutLeadingZeros(a)).compare_numeric(withoutLeadingZeros(b));
  return order != 0 ? order < 0 : a < b;
}

namespace {
/// What a folder holds at any depth, by paths below it. A hidden folder counts
/// as one file.
class Contents {
public:
  explicit Contents(StringRef root) : root(root) {}

  /// `prefix` is empty, or ends with a slash.
  Error add(const std::string &prefix) {
    std::string folder = root + "/" + prefix;
    sys::fs::UniqueID id;
    std::error_code code = sys::fs::getUniqueID(folder, id);
    if (!code && is_contained(parents, id))
      return makeError("'{0}' is a link to a folder that holds it", prefix);
    parents.push_back(id);
    for (sys::fs::directory_iterator entry(folder, code), end;
         !code && entry != end; entry.increment(code)) {
      std::string name = prefix + sys::path::filename(entry->path()).str();
      if (isHidden(name) || !sys::fs::is_directory(entry->path())) {
        files.push_back(name);
        continue;
      }
      if (prefix.empty())
        subfolders.push_back(name);
      // Whether it matters is known only once the root's own files are.
      if (Error error = add(name + "/"))
        unreadable.try_emplace(name, toString(std::move(error)));
    }
    parents.pop_back();
    return code ? makeError("{0}{1}", prefix.empty() ? "" : prefix + ": ",
                            code.message())
                : Error::success();
  }

  std::vector<std::string> files, subfolders;
  /// The folders that could not be listed, and why.
  std::map<std::string, std::string> unreadable;

private:
  std::string root;
  SmallVector<sys::fs::UniqueID> parents;
};
} // namespace

static std::string skippedText(StringRef root, ArrayRef<std::string> skipped,
                               bool hasSubfolders) {
  constexpr size_t shown = 3;
  return formatv(
      "{0}: skipped {1:N} {2} ({3}): '{4}'{5}", root, skipped.size(),
      skipped.size() == 1 ? "file" : "files",
      hasSubfolders
          ? "hidden, not an image, or in a subfolder beside the images"
          : "hidden, or not an image",
      join(skipped.take_front(shown), "', '"),
      skipped.size() > shown ? ", ..." : "");
}

Expected<ImageFolder> ImageFolder::list(StringRef root) {
  Contents contents(root);
  if (Error error = contents.add(""))
    return error;
  auto isNested = [](StringRef name) { return name.contains('/'); };
  bool isFlat = any_of(contents.files, [&](StringRef name) {
    return !isNested(name) && isImageName(name);
  });
  ImageFolder folder;
  folder.root = root.size() > 1 ? root.rtrim('/') : root;
  if (!isFlat) {
    if (!contents.unreadable.empty())
      return createStringError(contents.unreadable.begin()->second);
    folder.classes = contents.subfolders;
    sort(folder.classes);
  }

  auto classOf = [](StringRef name) { return name.split('/').first; };
  sort(contents.files, [&](StringRef a, StringRef b) {
    return isFlat || classOf(a) == classOf(b) ? comesBefore(a, b)
                                              : classOf(a) < classOf(b);
  });
  std::vector<std::string> skipped;
  for (const std::string &name : contents.files) {
    bool isWanted = !isFlat || !isNested(name);
    if (isWanted && hasSuffix(name, unreadableSuffixes))
      return makeError("'{0}' is an image of a kind that cannot be read; "
                       "convert it to PNG, or move it out of the folder",
                       name);
    (isWanted && isImageName(name) ? folder.names : skipped).push_back(name);
  }
  if (folder.names.empty())
    return makeError("the folder has no images; their names end in {0}",
                     iterator_range(readableSuffixes));
  if (!isFlat)
    for (StringRef name : folder.names)
      folder.labels.push_back(lower_bound(folder.classes, classOf(name)) -
                              folder.classes.begin());
  if (!skipped.empty())
    folder.warnings.push_back(
        skippedText(root, skipped, isFlat && any_of(skipped, isNested)));
  return folder;
}

std::vector<std::string> ImageFolder::paths() const {
  std::vector<std::string> result(names.size());
  for (auto [image, path] : enumerate(result))
    path = pathOf(image);
  return result;
}

} // namespace npu
