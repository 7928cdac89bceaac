// The linear models and the preprocessing of ai.onnx.ml, as scikit-learn's
// converter writes them. Features lie along the last axis.
#include "Onnx/Table.h"

namespace npu::frontend {

namespace {
enum class PostTransform : uint8_t { None, Softmax, Logistic };
constexpr auto enumNames(PostTransform) {
  return std::array{"NONE", "SOFTMAX", "LOGISTIC"};
}

enum class Norm : uint8_t { Max, L1, L2 };
constexpr auto enumNames(Norm) { return std::array{"MAX", "L1", "L2"}; }
} // namespace

static Expr featuresOf(Node &n) { return convert(n[0], float32); }

/// An attribute with a value for each feature, or one for all.
static Expr perFeature(Node &n, StringRef name) {
  return along(n.getFloatTensor(name), n[0], -1);
}

/// A row of scores for each row of features.
static Expr linearScores(Node &n) {
  Expr x = withRank(featuresOf(n), 2);
  Expr y =
      contract(x, n.getFloatTensor("coefficients").reshape({-1, x.size(1)}));
  Expr intercepts = n.getFloatTensor("intercepts");
  return intercepts.count() > 0 ? y + along(intercepts, y, 1) : y;
}

static Expr transformed(Node &n, const Expr &scores) {
  auto transform = n.getEnum<PostTransform>("post_transform");
  if (transform == PostTransform::None)
    return scores;
  return transform == PostTransform::Softmax ? softmax(scores, 1)
                                             : sigmoid(scores);
}

static Expr linearRegressor(Node &n) {
  Expr y = linearScores(n);
  if (n.getInt("targets", 1) != y.size(1))
    refuse("the coefficients are for {0} targets, not {1}", y.size(1),
           n.getInt("targets", 1));
  return transformed(n, y);
}

static Exprs linearClassifier(Node &n) {
  // It says how the model was trained.
  n.ignore({"multi_class"});
  if (n.hasAttribute("classlabels_strings"))
    refuse("its classes are strings; train it on integers");
  Expr scores = linearScores(n);
  Expr labels = n.graph().list(n.getInts("classlabels_ints"));
  // Runtimes differ in what they make of one score for two classes.
  if (labels.count() != scores.size(1) || labels.count() < 2)
    refuse("expected coefficients for each of two or more classes, got {0} "
           "rows for {1}",
           scores.size(1), labels.count());
  Expr best = argReduce(ReduceKind::Max, scores, 1, /*last=*/false);
  return {take(labels, 0, squeeze(best, 1)), transformed(n, scores)};
}

static Expr scaler(Node &n) {
  return (featuresOf(n) - perFeature(n, "offset")) * perFeature(n, "scale");
}

static Expr normalizer(Node &n) {
  Expr x = featuresOf(n);
  auto norm = n.getEnum<Norm>("norm");
  Expr size = norm == Norm::Max  ? reduce(ReduceKind::Max, x, -1)
              : norm == Norm::L1 ? sum(abs(x), -1)
                                 : sqrt(sum(x * x, -1));
  return x / where(equal(size, 0), 1, size);
}

static Expr imputer(Node &n) {
  Expr x = n[0];
  if (!x.type().isFloat()) {
    n.ignore({"replaced_value_float"});
    Expr values = n.graph().list(n.getInts("imputed_value_int64s"), x.type());
    return where(equal(x, n.getInt("replaced_value_int64", 0)),
                 along(values, x, -1), x);
  }
  n.ignore({"replaced_value_int64"});
  double missing = n.getFloat("replaced_value_float", 0);
  return where(std::isnan(missing) ? equal(x, x) ^ 1 : equal(x, missing),
               perFeature(n, "imputed_value_floats"), x);
}

static Expr binarizer(Node &n) {
  return convert(featuresOf(n) > n.getFloat("threshold", 0), n[0].type());
}

static Expr arrayFeatureExtractor(Node &n) {
  Expr x = n[0].rank() == 1 ? unsqueeze(n[0], 0) : n[0];
  return take(x, -1,
              requireWithin(n[1], {0, x.size(-1) - 1}, "indices")
                  .retyped(int32)
                  .reshape(-1));
}

static Expr featureVectorizer(Node &n) {
  Shape widths = n.getInts("inputdimensions");
  if (widths.size() != n.inputCount())
    refuse("expected {0} values in 'inputdimensions', got {1}", n.inputCount(),
           widths.size());
  Exprs parts;
  for (auto [input, width] : llvm::enumerate(widths)) {
    Expr x = convert(n[input], float32);
    x = x.reshape({x.rank() > 1 ? x.size(0) : 1, -1});
    parts.push_back(pad(x, 1, 0, width - x.size(1)));
  }
  return concat(parts, 1);
}

static Expr oneHotEncoder(Node &n) {
  if (n.hasAttribute("cats_strings"))
    refuse("its categories are strings; encode them as integers first");
  Expr hits = equal(unsqueeze(convert(n[0], int64), -1),
                    n.graph().list(n.getInts("cats_int64s")));
  if (!n.getFlag("zeros", true))
    hits = n.graph().require(hits, reduce(ReduceKind::Max, hits, -1),
                             "a value is in no category");
  return convert(hits, float32);
}

Family classicalOperators() {
  constexpr StringRef linear = "With no `post_transform`, or a softmax or a "
                               "logistic one. Classes are integers.";
  return {"Linear models and scalers",
          {{"ai.onnx.ml.ArrayFeatureExtractor", arrayFeatureExtractor},
           {"ai.onnx.ml.Binarizer", binarizer},
           {"ai.onnx.ml.FeatureVectorizer", featureVectorizer},
           {"ai.onnx.ml.Imputer", imputer},
           {"ai.onnx.ml.LinearClassifier", linearClassifier, linear},
           {"ai.onnx.ml.LinearRegressor", linearRegressor, linear},
           {"ai.onnx.ml.Normalizer", normalizer},
           {"ai.onnx.ml.OneHotEncoder", oneHotEncoder, "Of integers."},
           {"ai.onnx.ml.Scaler", scaler}}};
}

} // namespace npu::frontend
