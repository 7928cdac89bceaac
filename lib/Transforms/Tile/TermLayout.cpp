#include "TermLayout.h"

#include "Product.h"
#include "npu/Interpreter/Blocks.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

/// Whether each `count` runs of `run` words have equal second terms.
static bool sharesSecondTerm(ArrayRef<Word> words, size_t run, size_t count) {
  auto isShared = [](Word a, Word b) { return a >> 8 == b >> 8; };
  for (size_t first = 0; first < words.size(); first += count * run)
    if (!llvm::equal(words.slice(first, (count - 1) * run),
                     words.slice(first + run, (count - 1) * run), isShared))
      return false;
  return true;
}

TermLayout::TermLayout(ProductOpInterface op, const Target &target) {
  Tensor weights = op.getWeights().getDefiningOp<ConstantOp>().getTensor();
  Product product(op, target, 1);
  for (int64_t count = maxSharers; count > 1 && sharers == 1; --count)
    if (product.mayShare(count) && count < target.accumulatorRows &&
        sharesSecondTerm(weights.words, target.lanes * op.getDepth(), count))
      sharers = count;

  BlockGrid grid(ProductShape(op), target);
  std::vector<uint8_t> masks = liveTerms(weights, grid);
  int64_t groups = grid.size() / grid.columns();
  blocks.resize(groups / sharers);
  for (int64_t group = 0; group < groups; ++group) {
    ArrayRef<uint8_t> row =
        ArrayRef(masks).slice(group * grid.columns(), grid.columns());
    // A set of zeros keeps one block to clear its accumulators, unless the
    // output stage can do without it.
    int64_t own = 0;
    for (unsigned term = group % sharers == 0 ? maxTerms : 1; term-- > 0;)
      own += std::max<int64_t>(
          llvm::count_if(row, [&](uint8_t mask) { return mask >> term & 1; }),
          own > 0 || term == 0);
    blocks[group / sharers] += own;
  }
}
