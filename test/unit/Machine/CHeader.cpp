// The generated C header reads what the encoder writes.
#include "Builders.h"

#include "npu/Machine/Encoding.h"
#include "npu/Machine/shiftnpu_isa.h"

using namespace npu;

TEST(CHeader, ReadsAnEncodedWord) {
  std::vector<uint8_t> bytes;
  encode({test::convolution(5, 7, 3, 11), 2}, bytes);
  auto field = [&](unsigned first, unsigned width) {
    return static_cast<int>(shiftnpu_field(bytes.data(), first, width));
  };
  EXPECT_EQ(std::ssize(bytes), SHIFTNPU_SIZE_MATRIX);
  EXPECT_EQ(field(SHIFTNPU_WORD_OPCODE), SHIFTNPU_OPCODE_MATRIX);
  EXPECT_EQ(field(SHIFTNPU_MATRIX_DEVICE), 2);
  EXPECT_EQ(field(SHIFTNPU_MATRIX_DEPTH), 99);
  EXPECT_EQ(field(SHIFTNPU_MATRIX_WEIGHTS_KIND), SHIFTNPU_FORMAT_KIND_POWER);
  EXPECT_EQ(field(SHIFTNPU_MATRIX_WEIGHTS_STRIDE0), 50);
}
