// Picks the term of a coding table that a float32 converts to (N3).
package npu_power_rounding;
  import npu_pkg::*;
  import npu_float::*;
  import npu_formats::*;

  typedef struct packed {
    logic found;
    table_entry_t exponent;
    logic [6:0] code;
  } level_t;

  // The highest level that is not above a magnitude, and the lowest that is.
  typedef struct packed {level_t below, above;} neighbours_t;

  // In the units of the table. NaN converts as zero does.
  function automatic normal_t in_table_units(format_t format, float_t x);
    normal_t normal = normalize(is_nan(x) ? Zero : x);
    normal.exponent += exponent_t'(format.point);
    return normal;
  endfunction

  // Of codes that mean the same, the earlier stays.
  function automatic neighbours_t nearer(neighbours_t earlier, neighbours_t later);
    neighbours_t best = earlier;
    if (later.below.found && (!earlier.below.found || later.below.exponent > earlier.below.exponent))
      best.below = later.below;
    if (later.above.found && (!earlier.above.found || later.above.exponent < earlier.above.exponent))
      best.above = later.above;
    return best;
  endfunction

  // Takes in one page, in a tree.
  function automatic neighbours_t search(neighbours_t best, exponent_t exponent, logic [3:0] page,
                                         table_entry_t [ConverterCodes-1:0] entries);
    neighbours_t [ConverterCodes-1:0] nodes;
    for (int n = 0; n < ConverterCodes; n++) begin
      level_t level;
      level = {1'b1, entries[n], 7'(int'(page) * ConverterCodes + n)};
      nodes[n] = {level, level};
      nodes[n].below.found = level.exponent == ZeroEntry || exponent_t'(level.exponent) <= exponent;
      nodes[n].above.found = !nodes[n].below.found;
    end
    for (int count = ConverterCodes / 2; count > 0; count /= 2)
      for (int n = 0; n < count; n++) nodes[n] = nearer(nodes[2*n], nodes[2*n+1]);
    return nearer(best, nodes[0]);
  endfunction

  function automatic logic goes_up(rounding_t rounding, neighbours_t best, normal_t x);
    exponent_t low = exponent_t'(best.below.exponent), high = exponent_t'(best.above.exponent);
    exponent_t gap = high - low;
    logic low_is_zero = best.below.exponent == ZeroEntry;
    logic x_is_zero = x.exponent < ZeroExponent / 2;
    if (!best.below.found || !best.above.found) return best.above.found;
    if (rounding == ROUNDING_FLOOR || x_is_zero) return 0;
    if (rounding == ROUNDING_CEIL) return low_is_zero || x.exponent > low || x.fraction != 0;
    // Above the square root of 2.
    if (rounding == ROUNDING_ROUND && gap == 1 && !low_is_zero) return x.fraction > 23'h3504f3;
    // The midpoint is half of `high`, and half of `low` more.
    return x.exponent == high - 1 &&
        (low_is_zero || x.fraction >= (gap > 23 ? 23'd1 : 23'd1 << (5'd23 - 5'(gap))));
  endfunction
endpackage
