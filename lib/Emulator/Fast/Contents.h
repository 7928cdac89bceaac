// What a memory holds at some point of a program, as far as no data decides it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace npu::fast {

class Contents {
public:
  struct Piece {
    enum Kind : uint8_t { Untouched, Data, Constant };
    Kind kind = Untouched;
    /// Of a constant: the load that put it there, and the program's own copy of
    /// what it put at the address `origin`.
    size_t load = 0;
    int64_t origin = 0;
    const uint8_t *bytes = nullptr;

    bool operator==(const Piece &) const = default;
  };

  void write(int64_t begin, int64_t end, const Piece &piece) {
    auto last = cutAt(end), first = cutAt(begin);
    pieces.erase(std::next(first), last);
    first->second = piece;
    if (last->second == piece)
      pieces.erase(last);
    if (first != pieces.begin() && std::prev(first)->second == piece)
      pieces.erase(first);
  }

  /// Calls `visit(piece, begin, end)` for each part of an interval.
  void forEachPiece(int64_t begin, int64_t end, auto visit) const {
    for (auto at = find(begin); at != pieces.end() && at->first < end; ++at) {
      auto next = std::next(at);
      visit(at->second, std::max(at->first, begin),
            next == pieces.end() ? end : std::min(next->first, end));
    }
  }

  /// The bytes of an interval that one load of constants filled, or else null.
  const uint8_t *constantAt(int64_t begin, int64_t end) const {
    auto at = find(begin), next = std::next(at);
    const Piece &piece = at->second;
    return piece.kind == Piece::Constant &&
                   (next == pieces.end() || end <= next->first)
               ? piece.bytes + (begin - piece.origin)
               : nullptr;
  }

private:
  /// Each piece reaches to the next one's address.
  using Pieces = std::map<int64_t, Piece>;

  Pieces::const_iterator find(int64_t address) const {
    return std::prev(pieces.upper_bound(address));
  }
  Pieces::iterator cutAt(int64_t address) {
    return pieces.try_emplace(address, find(address)->second).first;
  }

  Pieces pieces = {{0, {}}};
};

} // namespace npu::fast
