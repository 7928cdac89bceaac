// Targets as users write them, their routes, and the host's ports.
#include "Builders.h"

#include "npu/Machine/Network.h"

using namespace npu;
using namespace npu::test;

TEST(Target, PresetFilesAreThePresets) {
  for (std::string name : {"micro", "edge", "server"})
    EXPECT_EQ(llvm::cantFail(Target::load(NPU_TARGETS "/" + name + ".yaml")),
              Target::preset(name));
}

TEST(Target, ReadsFilesAsEditorsSaveThem) {
  Target clean = target("neuron_buffer: 1572864\nweight_buffer: 1048576");
  EXPECT_EQ(clean.neuronBuffer, 1572864);
  EXPECT_EQ(clean.name, "custom");
  EXPECT_EQ(target("\xEF\xBB\xBF# Mine\r\n\r\nneuron_buffer: 1.5 MiB # big\r\n"
                   "weight_buffer: \"1024KiB\"\r\n"),
            clean);
  EXPECT_EQ(target("---\nneuron_buffer: 1536 kib\nweight_buffer: 1 MiB\n...\n"),
            clean);
  EXPECT_EQ(target("# nothing\n"), Target());
}

TEST(Target, TextReadsBack) {
  EXPECT_EQ(target("units: 24").toYaml(), "{name: custom, units: 24}");
  Target odd = target("name: \"Zoë's: {1}\"\ndevices: 3\nlink_latency: 7\n"
                      "links: [[0, 1], {between: [2, 1], bytes_per_cycle: 9}]\n"
                      "dram: shared\nenergy: {shift8: 0.1234567891}");
  EXPECT_EQ(odd.links, (std::vector<Link>{{0, 1, 4, 7}, {2, 1, 9, 7}}));
  EXPECT_EQ(target(odd.toYaml()), odd);
  odd.name = "a\uFEFFz";
  EXPECT_EQ(target(odd.toYaml()), odd);
}

TEST(Target, NamesMistakesAndTheirLines) {
  const std::pair<std::string, const char *> cases[] = {
      {"units: 8\nlane: 8", "t:2: unknown key `lane`; did you mean `lanes`?"},
      {"\nvoltage_island: 1", "t:2: unknown key `voltage_island`; the keys"},
      {"\n\nunits: 0", "t:3: `units` must be from 1 to 4096, not 0"},
      {"units: 2.5", "t:1: `units` must be a whole number, not `2.5`"},
      {"units: 1 KiB", "`units` must be a whole number"},
      {"neuron_buffer: 1 MB", "must be a size such as 4096, 4 KiB or 1 MiB"},
      {"units: 8\nunits: 9", "t:2: `units` is given twice"},
      {"units:\nlanes: 8", "t:1: `units` has no value"},
      {"units: 8\nvector_lanes: 8", "t:2: `stages` (8) must divide"},
      {"dependency: none", "one of read_write, any_overlap, not `none`"},
      {"energy:\n  add8: -1", "t:2: `add8` must be from 0"},
      {"units: &a 8\nlanes: *a\n", "t:2: `lanes` is an alias"},
      {"energy:\n  add9: 1", "t:2: unknown key `add9`; did you mean `add8`?"},
      {"devices: 4\nlinks: [[0, 1], [2, 3]]",
       "t:2: the topology is disconnected: no route leads from device 0 to "
       "device 2"},
      {"links: [[0, 1]]", "must join two of the devices 0 to 0"},
      {"devices: 2\nlinks: [[0, 1], [1, 0]]", "is listed twice"},
      {"devices: 2\nlinks: [[0]]", "a link joins two devices"},
      {"devices: 2\ntopology: ring\nlinks: [[0, 1]]", "topology: explicit"},
      {"units 8", "t:1: expected lines of `key: value`"},
      {"units: 8\n---\nunits: 9", "a file holds one target"},
      {"{units: 8", "t:"},
      {"links: " + std::string(100000, '['), "a link joins two devices"}};
  for (const auto &[text, message] : cases)
    EXPECT_TRUE(failsWith(Target::parse(text, "t"), message)) << message;
  EXPECT_TRUE(failsWith(Target::load("egde"), "name micro, edge, server"));
}

static std::vector<int64_t> stops(llvm::StringRef yaml, int64_t from,
                                  int64_t to) {
  Network network(target(yaml));
  std::vector<int64_t> devices;
  for (unsigned hop : network.route(from, to))
    devices.push_back(network.getChannels()[hop].to);
  return devices;
}

TEST(Network, RoutesTakeTheFewestHops) {
  using Stops = std::vector<int64_t>;
  EXPECT_EQ(stops("{devices: 5, topology: full}", 1, 4), Stops{4});
  EXPECT_EQ(stops("{devices: 5, topology: ring}", 1, 4), (Stops{0, 4}));
  EXPECT_EQ(stops("{devices: 5, topology: star}", 3, 4), (Stops{0, 4}));
  EXPECT_EQ(stops("{devices: 9, topology: mesh}", 2, 3), (Stops{1, 0, 3}));
  EXPECT_EQ(
      Network(target("{devices: 2, topology: ring}")).getChannels().size(), 2U);
}

TEST(Port, ReordersAxesBothWays) {
  Port port = {"x", HostType::Int64, {1, 2, 1, 3}, {0, 2, 3, 1}};
  Codec codec(Format::int32());
  auto array =
      HostArray::from<int64_t>(port.type, port.shape, {0, 1, 2, 10, 11, -12});
  std::vector<Word> words = llvm::cantFail(toDevice(port, codec, array));
  EXPECT_EQ(words, (std::vector<Word>{0, 10, 1, 11, 2, Word(-12)}));
  EXPECT_EQ(fromDevice(port, codec, words), array);
}

TEST(Port, RefusesIntegersThatDoNotFit) {
  Port port = {"ids", HostType::Int64, {1}, {0}};
  auto array = HostArray::from<int64_t>(port.type, {1}, {int64_t{1} << 31});
  EXPECT_TRUE(failsWith(toDevice(port, Codec(Format::int32()), array),
                        "input 'ids' holds 2147483648"));
}
