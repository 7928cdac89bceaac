// Runs a binary on the emulator, and works out its time and energy.
#include "npu/Data/Options.h"
#include "npu/Run/Run.h"
#include "npu/Support/Tool.h"

#include "llvm/Support/Threading.h"

#include <malloc.h>

using namespace llvm;
using namespace npu;

namespace {

constexpr const char *overview =
    R"(Runs a binary on the emulator, and works out its time and energy.

EXAMPLE:
  npu-run model.npu --input test.npz --labels labels.npy -o out.npz
)";

struct Flags {
  using Text = cl::opt<std::string>;
  using Value = cl::value_desc;

  cl::OptionCategory data{"Data"};
  Text program{cl::Positional, cl::Required, cl::cat(data),
               cl::desc("MODEL.npu")};
  Text input{"input", cl::cat(data), Value("DATA"),
             cl::desc("A .npz, a .npy or a folder of images (without it: time "
                      "and energy only)")};
  Text labels{"labels", cl::cat(data), Value("FILE"),
              cl::desc("Each sample's class, in a .npy or a text file "
                       "(default: its subfolder)")};
  cl::list<std::string> states{
      "state", cl::cat(data), Value("OUTPUT=INPUT"),
      cl::desc("Feed an output back from each sample to the next")};
  cl::opt<unsigned> resetEvery{
      "reset-every", cl::cat(data), Value("N"),
      cl::desc("Start the state afresh after each N samples")};
  cl::opt<uint64_t> seed{
      "seed", cl::cat(data), Value("N"),
      cl::desc("For the model's random operators (default: 0)")};
  cl::opt<bool> allowSaturation{
      "allow-saturation", cl::cat(data),
      cl::desc("Give the machine's bits even where the data makes them void")};
  ImageFlags images;

  cl::OptionCategory emulator{"The emulator (none of these changes a result)"};
  Text engine{
      "engine", cl::cat(emulator), Value("NAME"), cl::init("fast"),
      cl::desc("fast (default), step for shifts and adds, or rtl for the "
               "SystemVerilog under Verilator")};
  Text simd{"simd", cl::cat(emulator), Value("NAME"),
            cl::init(nameOf(bestSimd()).str()),
            cl::desc("portable, avx2 or avx512 (default: the widest at hand)")};
  cl::opt<unsigned> threads{
      "threads", cl::cat(emulator), Value("N"),
      cl::desc("Samples to run at once (default: one for each processor)")};
  cl::opt<uint64_t> shuffle{
      "shuffle", cl::cat(emulator), Value("SEED"),
      cl::desc("Run instructions in a random order that dependencies allow")};

  cl::OptionCategory results{"Results"};
  Text output{"o", cl::cat(results), Value("FILE.npz"),
              cl::desc("Write the outputs")};
  Text names{"names", cl::cat(results), Value("FILE.txt"),
             cl::desc("Write the images' names, in the order of the outputs")};
  Text stats{"stats", cl::cat(results), Value("FILE.json"),
             cl::desc("Write the figures of each layer, device and link")};
  Text trace{"trace", cl::cat(results), Value("FILE.json"),
             cl::desc("Write a timeline for Perfetto")};
  Text entry{
      "entry", cl::cat(results), Value("NAME"),
      cl::desc("The entry point to describe (default: the last to run)")};
  Text golden{"golden", cl::cat(results), Value("FOLDER"),
              cl::desc("Write the first sample's run as $readmemh files")};
  Text waveform{"waveform", cl::cat(results), Value("FILE.fst"),
                cl::desc("Write the RTL's signals during the first sample")};
};

/// The emulator's engines, and the RTL.
enum class EngineFlag : uint8_t { Fast, Step, Rtl };
constexpr auto enumNames(EngineFlag) {
  return std::array{"fast", "step", "rtl"};
}

Error run(const Flags &flags) {
  RunOptions options;
  options.program = flags.program;
  options.input = flags.input;
  options.labels = flags.labels;
  options.allowsSaturation = flags.allowSaturation;
  options.output = flags.output;
  options.names = flags.names;
  options.stats = flags.stats;
  options.trace = flags.trace;
  options.golden = flags.golden;
  options.waveform = flags.waveform;
  if (Error error = flags.images.get().moveInto(options.images))
    return error;
  options.resetEvery = flags.resetEvery;
  options.seed = flags.seed;
  options.entry = flags.entry;
  for (StringRef state : flags.states)
    if (Error error =
            Feedback::parse(state).moveInto(options.feedback.emplace_back()))
      return error;

  EngineFlag engine{};
  if (Error error = parseFlag("engine", flags.engine, engine))
    return error;
  options.emulator.engine =
      engine == EngineFlag::Fast ? Engine::Fast : Engine::Step;
  options.usesRtl = engine == EngineFlag::Rtl;
  if (Error error = parseFlag("simd", flags.simd, options.emulator.simd))
    return error;
  if (flags.shuffle.getNumOccurrences())
    options.emulator.shuffle = flags.shuffle;
  options.threads = hardware_concurrency(flags.threads).compute_thread_count();
  return runProgram(options);
}

} // namespace

int main(int argc, char **argv) {
  // Each sample frees what the next allocates. Given back to the system, those
  // pages would fault in again.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  // LLVM has a flag of this name for its own counters.
  cl::getRegisteredOptions().lookup("stats")->removeArgument();
  Flags flags;
  cl::HideUnrelatedOptions(
      {&flags.data, &flags.images.category, &flags.emulator, &flags.results});
  Error error = parseCommandLine(argc, argv, overview);
  return exitStatus(error ? std::move(error) : run(flags));
}
