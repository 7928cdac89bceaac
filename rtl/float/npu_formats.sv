// The number formats: their bits in memory, and their values as float32 (N1 to N5).
package npu_formats;
  import npu_pkg::*;
  import npu_types::*;
  import npu_float::*;

  localparam format_t Float32 = '{
      kind: FORMAT_KIND_F32, bits: 32, is_signed: 1, point: 0,
      rounding: ROUNDING_NEAREST, code_bits: 0, terms: 1, table_register: 0
  };
  localparam format_t Int32 = '{
      kind: FORMAT_KIND_I32, bits: 32, is_signed: 1, point: 0,
      rounding: ROUNDING_NEAREST, code_bits: 0, terms: 1, table_register: 0
  };
  localparam format_t Byte = '{
      kind: FORMAT_KIND_FIXED, bits: 8, is_signed: 0, point: 0,
      rounding: ROUNDING_NEAREST, code_bits: 0, terms: 1, table_register: 0
  };

  // An entry of a coding table (N2): an exponent, or zero, which is below them all.
  typedef logic signed [7:0] table_entry_t;
  localparam table_entry_t ZeroEntry = -128;

  // Hardware looks at a table a page at a time.
  typedef struct packed {
    logic [1:0] term;
    logic [3:0] index;
  } page_t;

  function automatic logic is_power(format_t format);
    return format.kind == FORMAT_KIND_POWER;
  endfunction

  function automatic logic [5:0] element_bits(format_t format);
    return format.bits * 6'(format.terms);
  endfunction

  function automatic length_t bits_of(format_t format, length_t count);
    return count * length_t'(element_bits(format));
  endfunction

  function automatic logic [4:0] pages_of(format_t format, int codes);
    return int'(format.code_bits) > $clog2(codes) ? 5'(1) << (int'(format.code_bits) - $clog2(codes)) : 1;
  endfunction

  function automatic logic is_last_page(format_t format, page_t page, int codes);
    return 5'(page.index) + 1 == pages_of(format, codes);
  endfunction

  function automatic logic is_last_term(format_t format, page_t page);
    return 3'(page.term) + 1 == format.terms;
  endfunction

  // After the last page of the last term comes the first again.
  function automatic page_t next_page(format_t format, page_t page, int codes);
    if (!is_last_page(format, page, codes)) return {page.term, page.index + 4'd1};
    return {is_last_term(format, page) ? 2'd0 : page.term + 2'd1, 4'd0};
  endfunction

  // The laps of a float pipeline that converting to or from power data takes (N4).
  function automatic logic [7:0] power_laps(format_t format);
    return is_power(format) ? 8'(format.terms) * 8'(pages_of(format, ConverterCodes)) : 0;
  endfunction

  function automatic logic [6:0] code_mask(format_t format);
    return ~(7'('1) << format.code_bits);
  endfunction

  // The sign and the code of the power term that starts at bit 0.
  function automatic logic [7:0] unpack_term(format_t format, logic [15:0] bits);
    return {bits[format.bits[3:0]-4'd1], bits[6:0] & code_mask(format)};
  endfunction

  // The 32 bits of a row that start at `offset`.
  function automatic word_t bits_at(row_t row, length_t offset);
    logic [RowBits+31:0] padded = {32'b0, row};
    return padded[offset+:32];
  endfunction

  function automatic word_t unpack(format_t format, word_t bits);
    word_t word = bits;
    if (is_power(format))
      for (int term = 0; term < 4; term++)
        word[8*term+:8] = unpack_term(format, 16'(bits >> (term * int'(format.bits))));
    else if (format.bits == 8) word[31:8] = {24{format.is_signed && bits[7]}};
    else if (format.bits == 16) word[31:16] = {16{format.is_signed && bits[15]}};
    return word;
  endfunction

  // All bits of a sign field are written alike.
  function automatic word_t pack(format_t format, word_t word);
    word_t field = ~(word_t'('1) << format.bits), bits = '0;
    if (!is_power(format)) return word & field;
    for (int term = 0; term < 4; term++) begin
      word_t sign;
      sign = word[8*term+7] ? field & ~word_t'(code_mask(format)) : '0;
      if (term < int'(format.terms))
        bits |= (sign | word_t'(word[8*term+:7])) << (term * int'(format.bits));
    end
    return bits;
  endfunction

  // Of an integer or of fixed point. Power data stays as it is, for the lanes to add up.
  function automatic word_t to_float(format_t format, word_t word);
    if (format.kind == FORMAT_KIND_F32 || is_power(format)) return word;
    return from_integer(64'(signed'(word)), exponent_t'(format.point));
  endfunction

  function automatic float_t magnitude_of(format_t format, table_entry_t entry);
    if (entry == ZeroEntry) return Zero;
    return power_of_two(exponent_t'(entry) - exponent_t'(format.point));
  endfunction

  // To any format but power data. An int32 is truncated, and fixed point rounded (N5).
  function automatic word_t from_float(format_t format, float_t x);
    integer_t codes = integer_t'(1) << format.bits;
    integer_t least = format.is_signed ? -(codes >>> 1) : 0;
    rounding_t rounding = format.kind == FORMAT_KIND_FIXED ? ROUNDING_NEAREST :
        x[31] ? ROUNDING_CEIL : ROUNDING_FLOOR;
    if (format.kind == FORMAT_KIND_F32) return is_nan(x) ? Nan : x;
    return word_t'(saturate(to_integer(x, exponent_t'(format.point), rounding), least,
                            least + codes - 1));
  endfunction
endpackage
