// Keeps the live tensors of many samples.
#include "Common/TensorBatch.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

TensorBatch::TensorBatch(const QuantizeContext &context,
                         const Interpreter &interpreter,
                         ArrayRef<Inputs> inputs, Approximation given)
    : context(context), interpreter(interpreter), count(inputs.size()),
      approximation(std::move(given)) {
  for (const Tabulated &table : llvm::make_second_range(approximation.tables))
    tabulated.insert_range(table.activation.ops);
  for (const Inputs &sample : inputs)
    for (auto [argument, input] :
         llvm::zip(context.body().getArguments(), sample))
      live[argument].push_back(
          holdsFloats(argument)
              ? approximation.round(argument, input.toFloats())
              : input);
  for (const auto &[value, own] : approximation.formats)
    if (const Tensor *constant = interpreter.constant(value))
      live[value].push_back(convert(*constant, own));
}

std::vector<const Tensor *> TensorBatch::of(Value value) const {
  auto found = live.find(value);
  std::vector<const Tensor *> tensors(count, interpreter.constant(value));
  if (found != live.end())
    for (size_t n = 0; n < count; ++n)
      tensors[n] = &found->second[n % found->second.size()];
  return tensors;
}

std::vector<Tensor> TensorBatch::copyOf(Value value) const {
  std::vector<Tensor> tensors;
  for (const Tensor *tensor : of(value))
    tensors.push_back(*tensor);
  return tensors;
}

void TensorBatch::lookUp(const Tabulated &table) {
  std::vector<const Tensor *> inputs = of(table.activation.input);
  std::vector<Tensor> results(count);
  llvm::parallelFor(0, count, [&](size_t n) {
    std::vector<float> values = inputs[n]->toFloats();
    table.function.apply(values);
    results[n] =
        approximation.round(table.activation.result(), std::move(values));
  });
  live[table.activation.result()] = std::move(results);
}

void TensorBatch::run(Operation *op, ArrayRef<Tensor> constants) {
  if (auto found = approximation.tables.find(op);
      found != approximation.tables.end())
    lookUp(found->second);
  if (tabulated.contains(op))
    return;
  auto operands = llvm::map_to_vector(op->getOperands(),
                                      [&](Value value) { return of(value); });
  for (auto [operand, constant] :
       llvm::zip(llvm::drop_begin(operands), constants))
    llvm::fill(operand, &constant);
  Value result = op->getResult(0);
  bool isRounded =
      approximation.rowScaled.contains(result) ||
      (approximation.rescalings.contains(result) && !isMovement(op));
  Format own = isRounded ? Format::float32() : format(result);
  std::vector<Tensor> results(count);
  llvm::parallelFor(0, count, [&](size_t n) {
    results[n] = evaluate(
        op, llvm::map_to_vector(operands, [&](auto &all) { return all[n]; }),
        context.target.reducer(), own);
    if (isRounded)
      results[n] = approximation.round(result, results[n].toFloats());
  });
  live[result] = std::move(results);
}

void TensorBatch::release(Operation *op, const llvm::SetVector<Value> &kept) {
  for (Value value : interpreter.lastUses(op))
    if (!kept.contains(value))
      live.erase(value);
}
