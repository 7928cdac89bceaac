// The C interface, through the shared library.
#include "../Emulator/Programs.h"
#include "npu/Machine/RandomInput.h"

#include <gtest/gtest.h>
#include <shiftnpu.h>

#include <thread>

using namespace npu;

static std::string messageOf(shiftnpu_error *error) {
  std::string message = error ? shiftnpu_error_message(error) : "";
  shiftnpu_error_free(error);
  return message;
}

static auto load(Program program = test::twoNeurons()) {
  program.frozen.push_back({"rate", test::floats(16000)});
  std::vector<uint8_t> bytes = serialize(program);
  shiftnpu_device *device = nullptr;
  EXPECT_EQ(
      messageOf(shiftnpu_load_memory(bytes.data(), bytes.size(), &device)), "");
  return std::unique_ptr<shiftnpu_device, decltype(&shiftnpu_free)>(
      device, shiftnpu_free);
}

static std::array<double, 2> infer(shiftnpu_device *device,
                                   std::array<float, 3> x) {
  std::array<double, 2> y = {};
  EXPECT_EQ(messageOf(shiftnpu_write(device, "x", SHIFTNPU_FLOAT32, &x, 3)),
            "");
  EXPECT_EQ(messageOf(shiftnpu_run(device)), "");
  EXPECT_EQ(messageOf(shiftnpu_read(device, "y", SHIFTNPU_FLOAT64, &y, 2)), "");
  return y;
}

TEST(CApi, ListsPorts) {
  auto device = load();
  EXPECT_EQ(shiftnpu_input_count(device.get()), 1U);
  EXPECT_EQ(shiftnpu_output(device.get(), 1), nullptr);
  const shiftnpu_port *output = shiftnpu_output(device.get(), 0);
  EXPECT_STREQ(output->name, "y");
  EXPECT_EQ(output->type, SHIFTNPU_FLOAT32);
  EXPECT_EQ(llvm::ArrayRef(output->shape, output->rank).vec(),
            std::vector<int64_t>{2});
}

TEST(CApi, DrawsRandomInputs) {
  Program program = test::twoNeurons();
  Port &port = program.inputs[0].port;
  port.name = randomInputName(Distribution::Uniform, "x");
  auto device = load(program), plain = load();
  auto next = [&] {
    std::array<double, 2> y = {};
    EXPECT_EQ(messageOf(shiftnpu_run(device.get())), "");
    EXPECT_EQ(
        messageOf(shiftnpu_read(device.get(), "y", SHIFTNPU_FLOAT64, &y, 2)),
        "");
    return y;
  };
  auto expected = [&](RandomState state) {
    auto x = drawRandomInput(port, state).values<float>();
    return infer(plain.get(), {x[0], x[1], x[2]});
  };
  EXPECT_NE(expected({0, 0}), expected({0, 1}));
  EXPECT_EQ(next(), expected({0, 0}));
  EXPECT_EQ(next(), expected({0, 1}));
  EXPECT_EQ(messageOf(shiftnpu_seed(device.get(), 5)), "");
  EXPECT_EQ(next(), expected({5, 0}));

  std::array<float, 3> x = {1.5F, -2, 0.25F};
  EXPECT_EQ(messageOf(shiftnpu_write(device.get(), port.name.c_str(),
                                     SHIFTNPU_FLOAT32, &x, 3)),
            "");
  EXPECT_EQ(next(), infer(plain.get(), x));
}

TEST(CApi, RunsAndCountsSaturation) {
  auto device = load();
  EXPECT_EQ(infer(device.get(), {1.5F, -2, 0.25F}), (std::array{0.5, 8.8125}));
  EXPECT_EQ(infer(device.get(), {-50, 0, 0}), (std::array{-7.0, -48.0}));
  int64_t count = 0;
  EXPECT_EQ(messageOf(shiftnpu_saturated(device.get(), "x", &count)), "");
  EXPECT_EQ(count, 1);
}

TEST(CApi, RefusesVoidResultsUnlessAllowed) {
  Program program = test::twoNeurons();
  program.tolerances = {{"x", /*isInput=*/true, -8, 8, /*harms=*/{1, 0, 1}}};
  auto device = load(program);
  // Saturation does no harm in the second channel.
  infer(device.get(), {0, -50, 0});

  std::array<float, 3> x = {-50, 0, 0};
  messageOf(shiftnpu_write(device.get(), "x", SHIFTNPU_FLOAT32, &x, 3));
  EXPECT_TRUE(llvm::StringRef(messageOf(shiftnpu_run(device.get())))
                  .starts_with("input 'x' saturates: it is -50 at [0], and the "
                               "program holds -8 to 8"));
  EXPECT_EQ(
      messageOf(shiftnpu_read(device.get(), "y", SHIFTNPU_FLOAT32, &x, 2)),
      "there are no results; call shiftnpu_run first");
  EXPECT_EQ(infer(device.get(), {1.5F, -2, 0.25F}), (std::array{0.5, 8.8125}));

  EXPECT_EQ(messageOf(shiftnpu_allow_saturation(device.get(), 1)), "");
  EXPECT_EQ(infer(device.get(), {-50, 0, 0}), (std::array{-7.0, -48.0}));
}

TEST(CApi, GivesStatisticsWithoutARun) {
  auto device = load();
  const shiftnpu_statistics *statistics = nullptr;
  ASSERT_EQ(messageOf(shiftnpu_get_statistics(device.get(), &statistics)), "");
  EXPECT_EQ(statistics->macs, 6);
  EXPECT_DOUBLE_EQ(statistics->utilization, 6.0 / 64 / statistics->cycles);
  EXPECT_TRUE(llvm::StringRef(statistics->json).contains("\"dense\""));
}

TEST(CApi, NamesEachMistake) {
  auto owner = load();
  shiftnpu_device *device = owner.get();
  std::array<float, 3> x = {};
  EXPECT_EQ(messageOf(shiftnpu_run(nullptr)), "an argument is NULL");
  EXPECT_EQ(messageOf(shiftnpu_run(device)),
            "input 'x' has no value; call shiftnpu_write first");
  EXPECT_EQ(messageOf(shiftnpu_read(device, "y", SHIFTNPU_FLOAT32, &x, 2)),
            "there are no results; call shiftnpu_run first");
  EXPECT_EQ(messageOf(shiftnpu_write(device, "X", SHIFTNPU_FLOAT32, &x, 3)),
            "the program has no input 'X'; it has 'x'");
  EXPECT_EQ(messageOf(shiftnpu_write(device, "x", SHIFTNPU_FLOAT32, &x, 2)),
            "'x' has 3 elements, not 2");
  EXPECT_EQ(messageOf(shiftnpu_write(device, "x", 13, &x, 3)),
            "13 is not a shiftnpu_type");
  EXPECT_TRUE(messageOf(shiftnpu_write(device, "rate", SHIFTNPU_FLOAT32, &x, 1))
                  .starts_with("input 'rate' was frozen at 16000"));
  infer(device, x);
  EXPECT_EQ(messageOf(shiftnpu_read(device, "y", SHIFTNPU_FLOAT32, &x, 1)),
            "'y' has 2 elements, not 1");
}

TEST(CApi, ChecksInputsThatAreNotTheProgramsOwn) {
  std::array<double, 8> weights = {1, 2, 3, 4, 5, 6, 7, 0.1};
  Program program = test::twoNeurons();
  program.frozen = {
      FrozenInput::compact(
          "w", HostArray::from<double>(HostType::Float32, {8}, weights)),
      FrozenInput::unused("mask")};
  auto device = load(program);
  auto write = [&](const char *name) {
    return messageOf(
        shiftnpu_write(device.get(), name, SHIFTNPU_FLOAT64, &weights, 8));
  };
  EXPECT_EQ(write("w"), "");
  EXPECT_EQ(write("mask"), "");
  weights[3] = 0;
  EXPECT_TRUE(write("w").starts_with("input 'w' was frozen at another value"));
}

TEST(CApi, RefusesInputsThatHaveNoResult) {
  Program program = test::twoNeurons();
  program.inputs[0].port.type = HostType::Int8;
  program.checks = {{"y0 is zero", 0, program.outputs[0].address}};
  auto owner = load(program);
  shiftnpu_device *device = owner.get();
  EXPECT_EQ(infer(device, {1, 0, 0}), (std::array{2.0, 6.0}));

  std::array<float, 3> x = {-1, 0, 0.5F};
  EXPECT_EQ(messageOf(shiftnpu_write(device, "x", SHIFTNPU_FLOAT32, &x, 3)),
            "input 'x': the value 0.5 does not fit the type int8");
  x[2] = 0;
  EXPECT_EQ(messageOf(shiftnpu_write(device, "x", SHIFTNPU_FLOAT32, &x, 3)),
            "");
  EXPECT_EQ(messageOf(shiftnpu_run(device)), "y0 is zero");
  EXPECT_NE(messageOf(shiftnpu_read(device, "y", SHIFTNPU_FLOAT32, &x, 2)), "");
}

TEST(CApi, RefusesWhatTheLoaderDoes) {
  std::vector<uint8_t> bytes = serialize(test::twoNeurons());
  bytes.pop_back();
  auto owner = load();
  shiftnpu_device *device = owner.get();
  EXPECT_EQ(
      messageOf(shiftnpu_load_memory(bytes.data(), bytes.size(), &device)),
      toString(deserialize(bytes).takeError()));
  EXPECT_EQ(device, nullptr);
  EXPECT_NE(
      messageOf(shiftnpu_load_file("absent.npu", &device)).find("absent.npu"),
      std::string::npos);
}

TEST(CApi, SeparateDevicesRunInSeparateThreads) {
  std::array<std::jthread, 4> threads;
  for (auto [index, thread] : llvm::enumerate(threads))
    thread = std::jthread([x = static_cast<float>(index)] {
      auto device = load();
      for (int run = 0; run < 200; ++run)
        ASSERT_EQ(infer(device.get(), {x, 0, 0}),
                  (std::array{x + 1.0, 6.0 * x}));
    });
}

/// Adds its input of so many floats to a state, and gives the sums.
static Program runningSums(int64_t count) {
  auto floatsAt = [](Memory memory, int64_t address) {
    return Operand{
        memory, address, OperandFormat::of(Format::float32()), {0, 0, 0, 4}};
  };
  Extents extents = {1, 1, 1, count};
  Operand state = floatsAt(Memory::Dram, 0), port = floatsAt(Memory::Dram, 64),
          a = floatsAt(Memory::Neuron, 0), b = floatsAt(Memory::Neuron, 64);
  Program program;
  program.instructions = {
      {Load{{extents, state, a}}},
      {Load{{extents, port, b}}},
      {Vector{VectorOp::Add, false, extents, {}, a, b, {}, a}},
      {Store{{extents, a, state}}},
      {Store{{extents, a, port}}}};
  program.inputs = {{{"x", HostType::Float32, {count}, {0}}, {}, count, 0, 64}};
  program.outputs = {
      {{"y", HostType::Float32, {count}, {0}}, {}, count, 0, 64}};
  program.lasting = {{"sums", 0, 0, 16}};
  program.entry.dims = {{"n", count}};
  return program;
}

TEST(CApi, EntryPointsShareTheirState) {
  std::vector<uint8_t> bytes = serialize({runningSums(1), runningSums(4)});
  shiftnpu_device *device = nullptr;
  ASSERT_EQ(
      messageOf(shiftnpu_load_memory(bytes.data(), bytes.size(), &device)), "");
  auto add = [&](std::vector<float> x) {
    EXPECT_EQ(messageOf(shiftnpu_write(device, "x", SHIFTNPU_FLOAT32, x.data(),
                                       x.size())),
              "");
    EXPECT_EQ(messageOf(shiftnpu_run(device)), "");
    EXPECT_EQ(shiftnpu_output(device, 0)->shape[0], std::ssize(x));
    EXPECT_EQ(messageOf(shiftnpu_read(device, "y", SHIFTNPU_FLOAT32, x.data(),
                                      x.size())),
              "");
    return x;
  };
  add({1, 2, 3, 4});
  EXPECT_EQ(add({10}), std::vector<float>{11});
  EXPECT_EQ(add({1, 1, 1, 1}), (std::vector<float>{12, 3, 4, 5}));
  const shiftnpu_statistics *last = nullptr, *second = nullptr;
  EXPECT_EQ(messageOf(shiftnpu_get_statistics(device, &last)), "");
  EXPECT_EQ(messageOf(shiftnpu_get_entry_statistics(device, 1, &second)), "");
  EXPECT_EQ(last, second);
  EXPECT_STREQ(shiftnpu_entry_name(device, 1), "n=4");
  EXPECT_EQ(messageOf(shiftnpu_reset_state(device)), "");
  EXPECT_EQ(add({10}), std::vector<float>{10});

  std::array<float, 2> two = {};
  int64_t size = 2;
  EXPECT_EQ(messageOf(shiftnpu_write_shaped(device, "x", SHIFTNPU_FLOAT32, &two,
                                            1, &size)),
            "");
  EXPECT_EQ(
      messageOf(shiftnpu_run(device)),
      "no entry point fits: input 'x' is 2, and the program takes 1 or 4; "
      "--dim compiles for other sizes");
  shiftnpu_free(device);
}

TEST(CApi, RefusesWhatWouldSpoilAState) {
  Program straddling = runningSums(5), other = runningSums(4);
  EXPECT_EQ(toString(verify(straddling)),
            "lasting region 'sums' overlaps a constant, a port, a check, or an "
            "operand that reaches past it (I8)");
  other.lasting[0].bytes = 32;
  EXPECT_EQ(
      toString(verifyBinary({runningSums(1), other})),
      "entry point 'n=4': its target, constants, lasting regions or ports "
      "are not those of the first (I8)");
}
