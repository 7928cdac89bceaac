// The whole pipeline as one pass.
include "mlir/Pass/PassBase.td"

def PipelinePass : Pass<"npu-pipeline", "::mlir::ModuleOp"> {
  let summary = "Run every pass that npu-compile runs";
  let description = [{
    Takes a model from whichever stage it is at to instructions with addresses:
    it simplifies, quantizes, proves that nothing overflows, partitions, tiles,
    allocates and schedules. The options are the flags of `npu-compile`.
  }];
  defvar Text = "std::string";
  let options = [
    Option<"calib", "calib", Text, "", "As --calib">,
    Option<"target", "target", Text, "", "As --target">,
    ListOption<"keys", "set", Text, "As --set">,
    Option<"devices", "devices", "unsigned", "", "As --devices">,
    Option<"split", "split", Text, "\"pipeline\"", "As --split">,
    Option<"weights", "weights", Text, "", "As --weights">,
    Option<"activations", "activations", Text, "", "As --activations">,
    Option<"terms", "terms", "unsigned", "", "As --terms">,
    Option<"table", "table", Text, "", "As --table">,
    Option<"rounding", "rounding", Text, "", "As --rounding">,
    Option<"minDb", "min-db", "double", "", "As --min-db">,
    Option<"maxPasses", "max-passes", "double", "", "As --max-passes">,
    ListOption<"layers", "layer", Text, "As --layer, each in braces">,
  ];
}
