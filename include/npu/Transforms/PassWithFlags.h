// A pass whose options are flags of `npu-compile`.
#pragma once

#include "npu/Support/Flag.h"

#include "mlir/Pass/Pass.h"

#include <deque>

namespace npu {

/// `Options` has `flags()`, which are bound to its members, and `open()`, which
/// opens the files that they name. The passes of a pipeline share one.
template <typename Base, typename Options>
class PassWithFlags : public Base {
public:
  explicit PassWithFlags(
      std::shared_ptr<Options> options = std::make_shared<Options>())
      : options(std::move(options)), flags(this->options->flags()) {
    for (const Flag &flag : flags)
      if (flag.repeats)
        lists.emplace_back(*this, flag.name, llvm::cl::desc(flag.help));
      else
        texts.emplace_back(*this, flag.name, llvm::cl::desc(flag.help));
  }
  PassWithFlags(const PassWithFlags &other) : PassWithFlags(other.options) {}

  mlir::LogicalResult
  initializeOptions(llvm::StringRef text,
                    llvm::function_ref<mlir::LogicalResult(const llvm::Twine &)>
                        report) override {
    if (failed(Base::initializeOptions(text, report)))
      return mlir::failure();
    auto list = lists.begin();
    auto single = texts.begin();
    for (const Flag &flag : flags)
      if (llvm::Error error = flag.repeats ? flag.setAll(*list++)
                                           : flag.setAll(single++->getValue()))
        return report(toString(std::move(error)));
    if (llvm::Error error = options->open())
      return report(toString(std::move(error)));
    return mlir::success();
  }

protected:
  std::shared_ptr<Options> options;

private:
  std::vector<Flag> flags;
  std::deque<mlir::Pass::Option<std::string>> texts;
  std::deque<mlir::Pass::ListOption<std::string>> lists;
};

} // namespace npu
