// What the tools' own tests cannot reach: threads, order and data in memory.
#include "npu/Data/NpzWriter.h"
#include "npu/Data/Samples.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"

#include <gtest/gtest.h>

#include <fstream>

using namespace llvm;
using namespace npu;

namespace {

const std::vector<Port> ports{{"a/b", HostType::Float32, {1, 3, 5}, {}},
                              {"mask", HostType::Int64, {7}, {}}};

TEST(NpzWriter, TakesSamplesInAnyOrderAndAppearsOnCommit) {
  constexpr size_t count = 50;
  SmallString<64> path;
  sys::fs::createUniquePath("samples-%%%%%%.npz", path, /*MakeAbsolute=*/true);
  Samples source = cantFail(Samples::bind(*randomDataset(count), ports));
  auto writer = cantFail(NpzWriter::create(path, ports, count));
  parallelFor(0, count, [&](size_t step) {
    size_t sample = step * 7 % count;
    cantFail(writer->write(sample, cantFail(source.read(sample))));
  });
  EXPECT_FALSE(sys::fs::exists(path));
  cantFail(writer->commit());

  Samples copy = cantFail(Samples::bind(*cantFail(openDataset(path)), ports));
  ASSERT_EQ(copy.size(), count);
  parallelFor(0, count, [&](size_t step) {
    size_t sample = step * 3 % count;
    EXPECT_EQ(cantFail(copy.read(sample)), cantFail(source.read(sample)));
  });
  EXPECT_NE(cantFail(copy.read(0)), cantFail(copy.read(1)));
  EXPECT_FALSE(sys::fs::remove(path));
}

TEST(Dataset, RefusesADamagedArchiveWhicheverSamplesAreRead) {
  constexpr size_t count = 500;
  SmallString<64> path;
  sys::fs::createUniquePath("damaged-%%%%%%.npz", path, /*MakeAbsolute=*/true);
  Samples source = cantFail(Samples::bind(*randomDataset(count), ports[0]));
  auto writer = cantFail(NpzWriter::create(path, ports[0], count));
  for (size_t sample = 0; sample < count; ++sample)
    cantFail(writer->write(sample, cantFail(source.read(sample))));
  cantFail(writer->commit());
  std::fstream(path.c_str()).seekp(count * 30) << "oops";

  auto samples = Samples::bind(*cantFail(openDataset(path)), ports[0]);
  EXPECT_EQ(toString(samples.takeError()),
            (path + ": input 'a/b': the archive is damaged").str());
  EXPECT_FALSE(sys::fs::remove(path));
}

TEST(Dataset, FillsInFreeSizes) {
  std::vector<uint8_t> bytes(5 * 2 * 3);
  auto data = memoryDataset(ArrayView{"x", HostType::UInt8, {5, 2, 3}, bytes});
  EXPECT_EQ(cantFail(data->resolveShape("x", {-1, -1})), (Shape{2, 3}));
  EXPECT_EQ(cantFail(data->resolveShape("x", {-1, -1, 3})), (Shape{1, 2, 3}));
  EXPECT_EQ(cantFail(data->resolveShape("x", {5, -1, 3})), (Shape{5, 2, 3}));
  EXPECT_EQ(toString(data->resolveShape("x", {-1, 4}).takeError()),
            "the data: input 'x': the array is 5x2x3, but the model takes ?x4: "
            "its first axis should count samples of that shape");
}

TEST(Dataset, FindsAnInputThatNeverVaries) {
  std::vector<uint8_t> same{4, 4, 4};
  std::vector<uint8_t> varied{4, 4, 5};
  auto data = memoryDataset({{"same", HostType::UInt8, {3}, same},
                             {"varied", HostType::UInt8, {3}, varied}});
  auto valueOf = [&](const char *name) {
    return cantFail(constantValue(*data, {name, HostType::Int64, {}, {}}));
  };
  EXPECT_EQ(valueOf("same"),
            HostArray::from<int64_t>(HostType::Int64, {}, {4}));
  EXPECT_EQ(valueOf("varied"), std::nullopt);
}

} // namespace
