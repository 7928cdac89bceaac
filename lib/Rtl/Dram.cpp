#include "Dram.h"

#include "npu/Machine/Datapath.h"
#include "npu/Support/Arithmetic.h"
#include "npu/Support/Error.h"

using namespace npu;
using namespace npu::rtl;
using llvm::Error;

uint8_t *Pages::at(int64_t address) {
  int64_t begin = address / pageBytes * pageBytes;
  std::vector<uint8_t> &page = pages[begin];
  if (page.empty())
    page = fetch(begin, begin + pageBytes);
  return &page[address - begin];
}

std::vector<uint8_t> Pages::read(int64_t begin, int64_t end) {
  std::vector<uint8_t> bytes;
  while (begin < end) {
    int64_t count = std::min(end, roundUp(begin + 1, pageBytes)) - begin;
    llvm::append_range(bytes, llvm::ArrayRef(at(begin), count));
    begin += count;
  }
  return bytes;
}

Dram::Dram(const Target &target, Pages &pages, std::optional<uint64_t> stalls)
    : target(target), pages(pages), wordBytes(busWordBytes(target)) {
  if (stalls)
    random.emplace(*stalls);
}

int64_t Dram::arrivalOf(const Burst &burst) const {
  return ceilDiv(burst.crossed, target.dramBytesPerCycle) + target.dramLatency;
}

void Dram::drive(Inputs &pins) {
  // The words of writes may lag so far behind their addresses.
  constexpr int64_t writeBuffer = 8;
  // Stalls come in spells, from none to seven cycles in eight.
  if (random && now % 64 == 0)
    stallEighths = (*random)() % 8;
  bool isFree = busFree < (now + 1) * target.dramBytesPerCycle &&
                unwrittenWords <= writeBuffer;
  pins.arready = isFree && !stalls();
  pins.awready = isFree && !stalls();
  pins.wready = !writes.empty() && !stalls();
  offersWord |= !reads.empty() && arrivalOf(reads.front()) <= now && !stalls();
  offersAnswer |= !answers.empty() && answers.front() <= now && !stalls();
  pins.rvalid = offersWord;
  pins.bvalid = offersAnswer;
  if (offersWord) {
    const Burst &burst = reads.front();
    pins.rid = burst.id;
    pins.rlast = burst.words == 1;
    std::copy_n(burst.data.end() - burst.words * wordBytes, wordBytes,
                pins.rdata.begin());
  }
}

llvm::Expected<Dram::Burst> Dram::accept(uint64_t address, uint8_t length,
                                         bool id) {
  int64_t first = static_cast<int64_t>(address) / wordBytes * wordBytes;
  int64_t words = length + 1;
  if (first % Pages::pageBytes + words * wordBytes > Pages::pageBytes)
    return makeError("a burst at {0} crosses 4 KiB", address);
  int64_t start = std::max(busFree, now * target.dramBytesPerCycle);
  busFree = start + roundUp(words * wordBytes, target.dramBurst);
  return Burst{first, words, busFree - (words - 1) * wordBytes, id};
}

Error Dram::sample(const Inputs &pins, const Outputs &core) {
  if ((waiting.arvalid && (!core.arvalid || core.araddr != waiting.araddr)) ||
      (waiting.awvalid && (!core.awvalid || core.awaddr != waiting.awaddr)) ||
      (waiting.wvalid && (!core.wvalid || core.wdata != waiting.wdata)))
    return makeError("it changed a channel that was valid and not yet ready");
  waiting = core;
  waiting.arvalid &= !pins.arready;
  waiting.awvalid &= !pins.awready;
  waiting.wvalid &= !pins.wready;

  if (pins.rvalid && core.rready) {
    offersWord = false;
    reads.front().crossed += wordBytes;
    if (--reads.front().words == 0)
      reads.pop_front();
  }
  if (pins.bvalid && core.bready) {
    offersAnswer = false;
    answers.pop_front();
  }
  if (core.wvalid && pins.wready) {
    Burst &burst = writes.front();
    for (int64_t byte = 0; byte < wordBytes; ++byte)
      if (core.wstrb[byte / 8] >> byte % 8 & 1)
        *pages.at(burst.address + byte) = core.wdata[byte];
    --unwrittenWords;
    if (core.wlast != (--burst.words == 0))
      return makeError("`wlast` does not mark the end of a burst");
    if (core.wlast) {
      answers.push_back(std::max(arrivalOf(burst), now + target.dramLatency));
      writes.pop_front();
    } else {
      burst.address += wordBytes;
      burst.crossed += wordBytes;
    }
  }
  if (core.arvalid && pins.arready) {
    if (Error error = accept(core.araddr, core.arlen, core.arid)
                          .moveInto(reads.emplace_back()))
      return error;
    Burst &burst = reads.back();
    burst.data =
        pages.read(burst.address, burst.address + burst.words * wordBytes);
  }
  if (core.awvalid && pins.awready) {
    if (Error error = accept(core.awaddr, core.awlen, false)
                          .moveInto(writes.emplace_back()))
      return error;
    unwrittenWords += writes.back().words;
  }
  ++now;
  return Error::success();
}
