// The progress bar shows on a terminal, and nowhere else.
#include "npu/Support/Progress.h"

#include <gtest/gtest.h>

#include <array>
#include <pty.h>
#include <thread>
#include <unistd.h>

namespace {

/// What half of some slow work prints, with `writer` as standard error.
std::string printed(int reader, int writer) {
  int saved = dup(STDERR_FILENO);
  dup2(writer, STDERR_FILENO);
  {
    npu::Progress progress("fitting", 4);
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    progress.advance(2);
  }
  dup2(saved, STDERR_FILENO);
  close(saved);
  close(writer);
  std::string text;
  for (char byte = 0; read(reader, &byte, 1) == 1;)
    text += byte;
  close(reader);
  return text;
}

TEST(Progress, DrawsOnATerminalAndErasesItself) {
  int reader = 0;
  int writer = 0;
  ASSERT_EQ(openpty(&reader, &writer, nullptr, nullptr, nullptr), 0);
  std::string text = printed(reader, writer);
  EXPECT_TRUE(
      text.starts_with("\r\x1b[Kfitting [############............] 2/4"))
      << text;
  EXPECT_TRUE(text.ends_with("\r\x1b[K"));
}

TEST(Progress, IsSilentInAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(printed(ends[0], ends[1]), "");
}

} // namespace
