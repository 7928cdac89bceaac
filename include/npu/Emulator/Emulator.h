// Runs a program on the host, bit for bit as the machine would (I1, I6).
#pragma once

#include "npu/Machine/Program.h"

#include <functional>
#include <map>
#include <memory>

namespace npu {

/// Both give the same bits. `step` runs micro-operations as the manual words
/// them, and `fast` uses whatever arithmetic is quickest.
enum class Engine : uint8_t { Fast, Step };
constexpr auto enumNames(Engine) { return std::array{"fast", "step"}; }

namespace fast {
class WeightCache;
} // namespace fast

struct Observer;
/// Runs the instructions of one sample, and shows each to the observer.
using Emulate = llvm::function_ref<void(const Observer &)>;

struct EmulatorOptions {
  Engine engine = Engine::Fast;
  /// The seed of a random order of instructions that I3 allows.
  std::optional<uint64_t> shuffle = {};
  Simd simd = bestSimd();
  /// `fast` keeps constant weights decoded in up to so many bytes, and decodes
  /// the others for each sample.
  int64_t weightBudget = int64_t{1} << 30;
  /// Emulators of one binary may share those bytes. If null, each has its own.
  std::shared_ptr<fast::WeightCache> weights = {};
  /// Runs each sample that no observer watches on another model of the machine
  /// too, and fails it if they differ. It calls `emulate` once.
  std::function<llvm::Error(const Program &, Emulate emulate)> cosimulate = {};
};

/// How one sample of an input lies to the range that the program holds.
struct InputExcess {
  /// The root mean square.
  double level = 0;
  bool hasNan = false;
  /// The values that lie well beyond its format.
  int64_t saturated = 0;

  struct Channel {
    /// Of how far its values lie beyond the range.
    double squares = 0;
    /// The one that lies farthest, and its index in the array.
    float farthest = 0;
    int64_t index = 0;
  };
  /// Those of its tolerance. Empty if all values are within the range.
  std::vector<Channel> channels = {};
};

/// A layer's results in one format, which is known by its highest value.
struct LayerFormat {
  int64_t layer;
  float high;

  auto operator<=>(const LayerFormat &) const = default;
};

/// What one sample gives.
struct Inference {
  /// In the order of Program::outputs.
  std::vector<HostArray> outputs;
  /// In the order of Program::inputs.
  std::vector<InputExcess> inputs;
  /// Of the instructions whose results saturated.
  std::map<LayerFormat, Excess> layers;
  /// The program's place in its binary, which a Session fills in.
  size_t entry = 0;
};

/// The bytes of each of Program::lasting.
using LastingBytes = std::vector<std::vector<uint8_t>>;
/// As they are at first: zeros.
LastingBytes makeLastingBytes(const Program &program);

/// The memories of all devices, in the middle of a run.
class MemoryView {
public:
  virtual ~MemoryView() = default;

  /// The addresses from `begin` up to `end`. One address of the accumulators is
  /// a row, which is an int64 for each of the target's lanes.
  virtual std::vector<uint8_t> read(int64_t device, Memory memory,
                                    int64_t begin, int64_t end) const = 0;
};

/// Watches a run on either engine. Both members are optional.
struct Observer {
  /// Once the inputs are in DRAM.
  std::function<void(const MemoryView &)> started = {};
  /// After each instruction, with its index in the program.
  std::function<void(size_t, const MemoryView &)> executed = {};
};

/// Every sample starts from the program's constants and zeros elsewhere, so
/// none depends on another, unless it is given bytes that last.
class Emulator {
public:
  /// The program must be verified, and outlive the emulator, which reads its
  /// constants in place. So must `lasting`, which run() then works on.
  static llvm::Expected<Emulator>
  create(const Program &program, EmulatorOptions options = {},
         llvm::MutableArrayRef<std::vector<uint8_t>> lasting = {});
  Emulator(Emulator &&) noexcept;
  Emulator &operator=(Emulator &&) noexcept;
  ~Emulator();

  /// Runs one sample: an array for each of Program::inputs, in that order.
  /// Fails if one of Program::checks does.
  llvm::Expected<Inference> run(llvm::ArrayRef<HostArray> inputs,
                                const Observer &observer = {});

  using Source =
      llvm::function_ref<llvm::Expected<std::vector<HostArray>>(size_t)>;
  using Sink = llvm::function_ref<llvm::Error(size_t, Inference)>;

  /// Runs samples 0 to `count` on so many threads, with a few in memory at a
  /// time. `source` is called from all of them at once; `sink` by one at a time
  /// and in order. Stops at the first sample that fails, and gives its error.
  llvm::Error runAll(size_t count, unsigned threads, Source source,
                     Sink sink) const;

private:
  struct Impl;
  explicit Emulator(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl;
};

} // namespace npu
