#include "Measure/Evaluator.h"

#include "Common/Attributes.h"
#include "Fit/FittedModel.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

FailureOr<Evaluator> Evaluator::create(const QuantizeContext &context,
                                       const Profile &profile) {
  if (failed(context.bindSamples()))
    return failure();
  if (llvm::any_of(
          llvm::concat<const size_t>(context.distinct, context.fitted,
                                     context.measured),
          [&](size_t index) { return index >= context.samples().size(); }))
    return reportMissing(context, "npu-calibrate");
  Evaluator evaluator{context, profile,
                      Interpreter(context.model, context.target.reducer())};
  if (llvm::Error error =
          context.readHeld(evaluator.interpreter).moveInto(evaluator.inputs))
    return context.fail(std::move(error));
  return evaluator;
}

TensorBatch Evaluator::run(ArrayRef<Inputs> samples,
                           const FittedModel *fitted) const {
  llvm::SetVector<Value> kept =
      judgedValues(Postprocessing(context.body()), profile.criteria);
  TensorBatch batch(context, interpreter, samples,
                    fitted ? Approximation(fitted->assignment)
                           : Approximation());
  ArrayRef<FittedModel::Constants> constants;
  if (fitted)
    constants = fitted->constants;
  for (Operation &op : context.body().without_terminator()) {
    if (!constants.empty() && &op == constants.front().op)
      batch.run(&op, constants.consume_front().asFloats());
    else if (!isa<ConstantOp>(op))
      batch.run(&op);
    batch.release(&op, kept);
  }
  return batch;
}
