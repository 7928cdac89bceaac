// Normalisations.
#include "Onnx/Table.h"

namespace npu::frontend {

static double epsilonOf(Node &n) {
  // Statistics are always in float32.
  n.ignore({"stash_type"});
  return n.getFloat("epsilon", 1e-5);
}

namespace {
/// The variance comes from centred values, since the mean of the squares less
/// the square of the mean cancels badly.
struct MeanAndVariance {
  MeanAndVariance(const Expr &x, ArrayRef<int64_t> axes) {
    Expr rows = storedForReducing(x, axes);
    average = mean(rows, axes);
    centred = rows - average;
    variance = mean(centred * centred, axes);
  }
  Expr inverseDeviation(double epsilon) const {
    return 1 / sqrt(variance + epsilon);
  }
  Expr average, centred, variance;
};
} // namespace

static Exprs batchNormalization(Node &n) {
  Expr x = n[0];
  // Without `spatial`, each element of a sample has its own parameters.
  bool isSpatial = n.getFlag("spatial", true);
  auto parameter = [&](size_t input) {
    Expr values = convert(n[input], x.type());
    return isSpatial ? along(values, x, 1) : values;
  };
  Expr average = parameter(3), variance = parameter(4);
  double momentum = n.getFloat("momentum", 0.9);
  Exprs results(1);
  if (n.getFlag("training_mode")) {
    Shape axes = identityOrder(x.rank());
    llvm::erase(axes, x.axis(1));
    MeanAndVariance batch(x, axes);
    auto update = [&](const Expr &running, const Expr &now) {
      return (running * momentum + now * (1 - momentum)).reshape(-1);
    };
    results.append(
        {update(average, batch.average), update(variance, batch.variance)});
    average = batch.average;
    variance = batch.variance;
  } else if (n.wants(1)) {
    refuse("the model is in training mode; export it for inference");
  }
  Expr scale = parameter(1) / sqrt(variance + epsilonOf(n));
  results[0] = x * scale + (parameter(2) - average * scale);
  return results;
}

static Exprs layerNormalization(Node &n) {
  MeanAndVariance moments(n[0], axesFrom(n[0], n.getInt("axis", -1)));
  Expr inverse = moments.inverseDeviation(epsilonOf(n));
  Expr y = moments.centred * inverse * n[1];
  return {n.has(2) ? y + n[2] : y, moments.average.retyped(float32),
          inverse.retyped(float32)};
}

static Expr rmsNormalization(Node &n) {
  Shape axes = axesFrom(n[0], n.getInt("axis", -1));
  Expr x = storedForReducing(n[0], axes);
  return x * (1 / sqrt(mean(x * x, axes) + epsilonOf(n))) * n[1];
}

/// The statistics are found on a transposed copy, and applied to the tensor as
/// it is stored, so that the next convolution needs no second transpose.
static Expr normalizeGroups(Node &n, int64_t groups, bool scalesGroups) {
  Expr x = n[0];
  if (groups < 1 || x.size(1) % groups != 0)
    refuse("cannot divide {0} channels into {1} groups", x.size(1), groups);
  int64_t share = x.size(1) / groups;
  Expr grouped = x.reshape({x.size(0), groups, share, -1});
  MeanAndVariance moments(grouped, {2, 3});
  Shape shape{groups, scalesGroups ? 1 : share, 1};
  Expr scale = moments.inverseDeviation(epsilonOf(n)) * n[1].reshape(shape);
  return ((grouped - moments.average) * scale + n[2].reshape(shape))
      .reshape(x.shape());
}

static Expr meanVarianceNormalization(Node &n) {
  MeanAndVariance moments(n[0], n.getInts("axes", {0, 2, 3}));
  return moments.centred /
         (sqrt(moments.variance) + n.getFloat("epsilon", 1e-9));
}

static Expr lpNormalization(Node &n) {
  int64_t axis = n.getInt("axis", -1), p = n.getInt("p", 2);
  if (p != 1 && p != 2)
    refuse("expected p of 1 or 2, got {0}", p);
  Expr x = n[0];
  Expr norm = p == 1 ? sum(abs(x), axis) : sqrt(sum(x * x, axis));
  return x * where(equal(norm, 0), 0, 1 / norm);
}

static Expr localResponseNormalization(Node &n) {
  Expr x = n[0];
  int64_t size = n.getInt("size");
  if (size < 1)
    refuse("expected a positive size, got {0}", size);
  checkSteps(size);
  Expr squares = pad(x * x, 1, (size - 1) / 2, size / 2);
  Expr total = slice(squares, 1, {0, x.size(1)});
  for (int64_t tap = 1; tap < size; ++tap)
    total = total + slice(squares, 1, {tap, x.size(1)});
  Expr base =
      total * (n.getFloat("alpha", 1e-4) / size) + n.getFloat("bias", 1);
  return x * pow(base, -n.getFloat("beta", 0.75));
}

Family normalizationOperators() {
  return {"Normalisations",
          {{"BatchNormalization", batchNormalization},
           {"GroupNormalization",
            [](Node &n) {
              return normalizeGroups(n, n.getInt("num_groups"), n.opset() < 21);
            }},
           {"InstanceNormalization",
            [](Node &n) { return normalizeGroups(n, n[0].size(1), true); }},
           {"LayerNormalization", layerNormalization},
           {"LpNormalization", lpNormalization},
           {"LRN", localResponseNormalization},
           {"MeanVarianceNormalization", meanVarianceNormalization},
           {"RMSNormalization", rmsNormalization}}};
}

} // namespace npu::frontend
