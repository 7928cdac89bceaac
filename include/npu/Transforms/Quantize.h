// Chooses number formats and rounds weights. docs/quantization.md has the
// method.
#pragma once

#include "npu/Accuracy/Parts.h"
#include "npu/Data/Samples.h"
#include "npu/Dialect/Npu/Model.h"
#include "npu/Support/Flag.h"

#include "mlir/Pass/PassManager.h"

#include <functional>
#include <map>

namespace npu {

/// A format as the command line names it: `fixed4`, `fixed8`, `fixed16`, or
/// `power3` to `power8`. `power4s2` has a sign field of two bits, and so five
/// in all.
struct FormatName {
  FormatKind kind = FormatKind::Power;
  /// Of the number, or of a term with one sign bit.
  unsigned bits = 4;
  unsigned signBits = 1;

  static llvm::Expected<FormatName> parse(llvm::StringRef text);
  bool operator==(const FormatName &) const = default;
};

/// What the user named; the quantizer chooses the rest.
struct FormatChoice {
  std::optional<FormatName> weights = {}, activations = {};
  /// The terms of each operand that is power data, or of the weights of a
  /// multiplier cell.
  std::optional<unsigned> terms = {};
};

/// The choice for one source layer, over that for the model.
struct LayerChoice {
  std::string layer;
  FormatChoice formats;

  /// Reads `NAME:terms=3,activations=fixed16,weights=power5`.
  static llvm::Expected<LayerChoice> parse(llvm::StringRef text);
};

/// The coding table (N2) of a first term. Later terms may shift it down.
struct TableChoice {
  TableName name = TableName::Descending;
  std::optional<int> offset = {};
  int step = 1;
  /// A user's own table, in place of the above.
  std::optional<CodingTable> own = {};

  /// Reads `NAME`, `NAME:offset=-3,step=2`, or else the file at that path: an
  /// exponent or `zero` for each code.
  static llvm::Expected<TableChoice> parse(llvm::StringRef text);
  bool operator==(const TableChoice &) const = default;
};

/// What `--npu-calibrate` recorded, as text, for compilations of one model on
/// the same data to share. The key is all else that it depends on.
using Calibrations = std::map<std::string, std::vector<std::string>>;

struct QuantizeResult;
enum class Split : uint8_t;

struct QuantizeOptions {
  FormatChoice formats;
  std::vector<LayerChoice> layers;
  TableChoice table;
  /// Asks for plain conversion by this mode, with no compensation.
  std::optional<Rounding> rounding;
  /// The ratio that every output must reach; unset, 25 dB.
  std::optional<double> minDb;
  /// How often the first output must have its highest score where the float
  /// model does. Without `minDb`, that output need reach no ratio.
  std::optional<double> minAgreement;
  /// Asks for the best accuracy within this many passes a MAC.
  std::optional<double> maxPasses;
  /// Or within this many cycles, with several devices used as `split` says.
  std::optional<int64_t> maxCycles;
  Split split{};
  bool hasBudget() const { return maxPasses || maxCycles; }
  /// A path, `random`, or empty; and the data, once it is open.
  std::string calibrationPath;
  std::shared_ptr<const Dataset> calibration;
  /// The samples are random: skip the fitting, and mark the module with
  /// `npu.timing_only`.
  bool timingOnly = false;
  /// Null, unless several compilations are to be compared.
  std::shared_ptr<Calibrations> calibrations;
  /// Asks for QuantizeResult::tradeOffs.
  bool estimatesTradeOffs = false;
  /// Called on the calling thread as each stage goes from 0 to `total` steps.
  std::function<void(llvm::StringRef stage, size_t done, size_t total)>
      progress;
  /// Called once the model is quantized, if that was on real data.
  std::function<void(const QuantizeResult &)> onResult;

  /// `--calib`, and the flags that choose formats.
  std::vector<Flag> flags();
  llvm::Error open(const ImageOptions &images = {});
};

/// One convolution or matrix product. Several may share a source layer's name.
struct LayerResult {
  std::string name;
  Format weights, activations;
  int64_t macs = 0;
  /// Passes a MAC, less the terms of weight blocks that are all zero.
  double passes = 0;
  /// The result's ratio of signal to noise: with the float model's input, and
  /// with that of the quantized layers before it. Infinite where it is exact.
  double aloneDb = 0, accumulatedDb = 0;
};

/// An output, or values that decide one: those that a selection picks among, or
/// that become integers.
struct OutputResult {
  /// Of the output, or else of the node that reads the values.
  std::string name;
  bool isOutput = true;
  /// Of the port, and the parts of it that were judged.
  Shape shape = {};
  Parts parts = {};
  /// The description of the worst one, which the figures are for.
  std::string part = {};
  /// Whether it is worst when the model's states are fed back.
  bool isStreamed = false;
  double db = 0;
  /// The decibels above a constant answer, for one that varies.
  std::optional<double> gainDb = {};
  /// The share of equal elements, for an integer or boolean output.
  std::optional<double> agreement = {};
  /// For logits: how often the highest is the float model's, and the divergence
  /// from that model in nats.
  std::optional<double> topAgreement = {}, divergence = {};
  /// The highest goal that it meets.
  double reachedDb = 0;

  /// As messages name it: `output 'y'[:, 4:12]`.
  std::string subject() const;
};

/// What the planner expects of other formats, beside the chosen ones.
struct TradeOff {
  double cycleRatio = 1, gainDb = 0;
};

struct QuantizeResult {
  std::vector<LayerResult> layers;
  /// The model's outputs in order, and then the values that decide them.
  std::vector<OutputResult> outputs;
  /// The worst ratio among them, and the subject() of the one that has it.
  double db = INFINITY;
  std::string worst;
  double passesPerMac = 0;
  /// The samples that weights were fitted to, and that noise was measured on.
  size_t fittedSamples = 0, measuredSamples = 0;
  /// The cheapest first.
  std::vector<TradeOff> tradeOffs;

  /// A table with a line for each layer and each output.
  void print(llvm::raw_ostream &os) const;
};

/// Whether a miss of the goal is only a warning.
bool isLenient(const QuantizeOptions &options);
/// The ratio that outputs must reach.
double goalDb(const QuantizeOptions &options);

/// From `--npu-split-sums` to `--npu-fit`. A missed goal is an error or a
/// warning on the module.
void addQuantizePasses(mlir::OpPassManager &passes,
                       const std::shared_ptr<QuantizeOptions> &options);
/// `--npu-check-overflow`.
std::unique_ptr<mlir::Pass> createCheckOverflow();
/// Those passes, and `--npu-quantize`, which runs them all.
void registerQuantizePasses();

} // namespace npu
