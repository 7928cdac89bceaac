// A timeline as Chrome trace events, for Perfetto.
#include "npu/Run/Trace.h"

#include "npu/Machine/Network.h"
#include "npu/Support/Text.h"

#include <map>

using namespace npu;
using llvm::formatv;

namespace {

struct Track {
  int64_t process;
  int64_t thread;
};

class TraceWriter {
public:
  TraceWriter(const Program &program, llvm::raw_ostream &out)
      : program(program), json(out) {}

  void write(const Timeline &timeline) {
    json.object([&] {
      json.attributeArray("traceEvents", [&] {
        for (auto [index, timing] : llvm::enumerate(timeline.timings))
          writeInstruction(index, timing);
        for (const Fetch &fetch : timeline.fetches)
          writeSlice(deviceTrack(fetch.device, "instruction fetch"), "fetch",
                     fetch.start, fetch.end, [] {});
        Network network(program.target);
        for (const Hop &hop : timeline.hops)
          writeHop(hop, network.getChannels()[hop.channel]);
      });
    });
  }

private:
  void writeName(const char *kind, Track track, const std::string &name) {
    json.value(
        llvm::json::Object{{"ph", "M"},
                           {"name", kind},
                           {"pid", track.process},
                           {"tid", track.thread},
                           {"args", llvm::json::Object{{"name", name}}}});
  }

  /// Numbers start from 1 and are never shared, as viewers expect of threads.
  Track track(const std::string &process, const std::string &thread) {
    auto [pid, isNewProcess] = ids.try_emplace({process, ""}, ids.size() + 1);
    auto [tid, isNew] = ids.try_emplace({process, thread}, ids.size() + 1);
    Track track = {pid->second, tid->second};
    if (isNewProcess)
      writeName("process_name", track, process + " (1 us is 1 cycle)");
    if (isNew)
      writeName("thread_name", track, thread);
    return track;
  }

  Track deviceTrack(int64_t device, llvm::StringRef name) {
    return track("device " + std::to_string(device), name.str());
  }

  void writeSlice(Track track, const std::string &name, int64_t start,
                  int64_t end, llvm::function_ref<void()> arguments) {
    json.object([&] {
      json.attribute("ph", "X");
      json.attribute("name", name);
      json.attribute("pid", track.process);
      json.attribute("tid", track.thread);
      json.attribute("ts", start);
      json.attribute("dur", end - start);
      json.attributeObject("args", arguments);
    });
  }

  std::string layerOf(size_t index) const {
    return asUtf8(program.layerNameOf(program.instructions[index]));
  }

  void writeInstruction(size_t index, const Timing &timing) {
    const Instruction &instruction = program.instructions[index];
    std::string layer = layerOf(index);
    writeSlice(deviceTrack(instruction.device, nameOf(timing.cost.unit)),
               layer.empty() ? mnemonicOf(instruction.body).str() : layer,
               timing.start, timing.end(), [&] {
                 json.attribute("instruction", index);
                 json.attribute("mnemonic", mnemonicOf(instruction.body));
                 json.attribute("layer", layer);
                 json.attribute("queued", timing.queued);
                 json.attribute("finished", timing.finish());
                 json.attribute("waited_for", nameOf(timing.waitedFor));
                 if (timing.waitedOn) {
                   json.attribute("waited_on", *timing.waitedOn);
                   json.attribute("waited_on_layer", layerOf(*timing.waitedOn));
                 }
               });
  }

  void writeHop(const Hop &hop, const Channel &channel) {
    const Instruction &instruction = program.instructions[hop.send];
    const auto &send = std::get<Send>(instruction.body);
    writeSlice(
        track("links", formatv("{0} to {1}", channel.from, channel.to)),
        formatv("message from {0} to {1}", instruction.device, send.peer),
        hop.start, hop.end, [&] {
          json.attribute("instruction", hop.send);
          json.attribute("layer", layerOf(hop.send));
          json.attribute("bytes", messageBytes(send, program.target));
        });
  }

  const Program &program;
  llvm::json::OStream json;
  std::map<std::pair<std::string, std::string>, int64_t> ids;
};

} // namespace

void npu::writeTrace(const Program &program, const Timeline &timeline,
                     llvm::raw_ostream &out) {
  TraceWriter(program, out).write(timeline);
  out << "\n";
}
