// The tiled matrix product against three plain loops.
#include "npu/Interpreter/Matrix.h"

#include <gtest/gtest.h>

#include <random>

using namespace npu;

template <typename T>
static void expectPlainProduct(int64_t rows, int64_t depth, int64_t columns,
                               bool transposed) {
  std::mt19937 random(rows * depth + columns);
  auto filled = [&](int64_t count) {
    std::vector<T> values(count);
    for (T &value : values)
      value = static_cast<T>(random() % 9);
    return values;
  };
  auto view = [&](const std::vector<T> &values, int64_t height, int64_t width) {
    return transposed
               ? MatrixView<const T>{values.data(), width, height}.transposed()
               : MatrixView<const T>{values.data(), height, width};
  };
  std::vector<T> a = filled(rows * depth), b = filled(depth * columns);
  std::vector<T> sums = filled(rows * columns), expected = sums;
  MatrixView<const T> left = view(a, rows, depth);
  MatrixView<const T> right = view(b, depth, columns);
  for (int64_t m = 0; m < rows; ++m)
    for (int64_t n = 0; n < columns; ++n)
      for (int64_t k = 0; k < depth; ++k)
        expected[m * columns + n] += left(m, k) * right(k, n);
  multiplyAdd<T>({sums.data(), rows, columns}, left, right);
  EXPECT_EQ(sums, expected) << rows << " x " << depth << " x " << columns;
}

TEST(Matrix, EqualsPlainLoopsAtEveryEdge) {
  for (int64_t rows : {1, 6, 13})
    for (int64_t depth : {1, 17, 300})
      for (int64_t columns : {1, 16, 31, 64, 270})
        for (bool transposed : {false, true}) {
          expectPlainProduct<float>(rows, depth, columns, transposed);
          expectPlainProduct<double>(rows, depth, columns, transposed);
          expectPlainProduct<uint64_t>(rows, depth, columns, transposed);
        }
}
