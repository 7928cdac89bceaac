// Reductions over a run of segments of any lengths (U7, U8).
#include "TileWriter.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

namespace {
/// Each instruction takes whole segments, or a part of one long segment that
/// ends between two vectors. Either way the bits do not depend on the tile.
class SegmentWriter {
public:
  explicit SegmentWriter(TileWriter &writer)
      : writer(writer), emitter(writer.emitter), op(writer.group.head()),
        kind(op->getAttrOfType<ReduceKindAttr>("kind").getValue()),
        input(flatten(op->getOperand(0))), results(flatten(op->getResult(0))),
        tile(writer.plan.tile.front()) {
    if (auto ragged = dyn_cast<SegmentReduceOp>(op))
      lengths = ragged.getLengths();
  }

  void run() {
    if (writer.isSample())
      return emitSample();
    for (int64_t first = 0, segment = 0; segment < results.shape[0];) {
      int64_t count = 0, end = segment;
      while (end < results.shape[0] && count + lengthOf(end) <= tile)
        count += lengthOf(end++);
      if (end > segment) {
        emitWhole(first, count, segment, end - segment);
      } else {
        count = lengthOf(end++);
        emitLong(first, count, segment);
      }
      first += count;
      segment = end;
    }
  }

private:
  View flatten(Value value) {
    return writer.viewOf(value).reshape(elementCount(shapeOf(value)));
  }

  int64_t lengthOf(int64_t segment) const {
    return lengths.empty() ? input.shape[0] / results.shape[0]
                           : lengths[segment];
  }

  Reduce start(const View &run, int64_t first, int64_t count) {
    Reduce reduce;
    reduce.kind = kind;
    reduce.count = run.shape[0];
    reduce.results = count;
    reduce.firstLane = first % emitter.target.vectorLanes;
    reduce.input = emitter.operand(run);
    return reduce;
  }

  /// A full tile, with room for the most results that one could have.
  void emitSample() {
    Frame frame = writer.innerFrame();
    int64_t shortest =
        lengths.empty() ? lengthOf(0) : *llvm::min_element(lengths);
    View run = frame.stage(input.slice(0, 0, tile));
    View result = frame.take(ceilDiv(tile, shortest), results.format);
    frame.reserve(lengths.empty() ? 0 : ceilDiv(tile, 8));
    writer.outerFrame().reserve(sizeof(Word));
    Reduce reduce = start(run, 0, result.shape[0]);
    reduce.result = emitter.operand(result);
    emitter.add(reduce);
  }

  void emitWhole(int64_t first, int64_t count, int64_t segment,
                 int64_t segments) {
    Frame frame = writer.innerFrame();
    View run = frame.stage(input.slice(0, first, count));
    View home = results.slice(0, segment, segments);
    View result = frame.resultFor(home);
    std::optional<View> ends;
    if (!lengths.empty())
      ends = frame.stage(endsOf(lengths.slice(segment, segments), count));

    Reduce reduce = start(run, first, segments);
    if (ends)
      reduce.ends = emitter.address(*ends);
    else
      reduce.period = lengthOf(segment);
    reduce.result = emitter.operand(result);
    emitter.add(reduce);
    frame.finish(result, home);
  }

  View endsOf(ArrayRef<int64_t> segments, int64_t count) {
    std::vector<uint8_t> bits(ceilDiv(count, 8));
    int64_t last = -1;
    for (int64_t length : segments) {
      last += length;
      bits[last / 8] |= 1 << (last % 8);
    }
    return emitter.constant(bits);
  }

  void emitLong(int64_t first, int64_t count, int64_t segment) {
    bool isInteger = input.format.kind == FormatKind::Int32;
    View carry = writer.outerFrame().take(1, isInteger ? Format::int32()
                                                       : Format::float32());
    View home = results.slice(0, segment, 1);
    int64_t lanes = emitter.target.vectorLanes;
    for (int64_t begin = first, last = first + count; begin < last;) {
      int64_t end = begin / lanes * lanes + std::max(tile, lanes);
      end = std::min(end / lanes * lanes, last);
      Frame frame = writer.innerFrame();
      View run = frame.stage(input.slice(0, begin, end - begin));
      View result = end == last ? frame.resultFor(home) : carry;
      Reduce reduce = start(run, begin, 1);
      if (begin > first)
        reduce.carry = emitter.operand(carry);
      reduce.result = emitter.operand(result);
      emitter.add(reduce);
      if (end == last)
        frame.finish(result, home);
      begin = end;
    }
  }

  TileWriter &writer;
  Emitter &emitter;
  Operation *op;
  ReduceKind kind;
  View input, results;
  int64_t tile;
  /// Empty for rows of one length.
  ArrayRef<int64_t> lengths;
};
} // namespace

void tile::emitSegments(TileWriter &writer) { SegmentWriter(writer).run(); }
