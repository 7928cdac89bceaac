// The steps of a float lane that need no multiply-add (U6).
package npu_alu;
  import npu_pkg::*;
  import npu_types::*;
  import npu_float::*;
  import npu_microcode::*;

  function automatic word_t magnitude(word_t a);
    return a[31] ? -a : a;
  endfunction

  // Integers wrap. For `div`, `c` is the magnitude of the quotient.
  function automatic word_t integer_operation(vector_op_t op, word_t a, word_t b, word_t c);
    logic is_less = signed'(a) < signed'(b);
    logic [5:0] count = b < 32 ? 6'(b) : 32;
    case (op)
      VECTOR_OP_ABS: return magnitude(a);
      VECTOR_OP_ADD: return a + b;
      VECTOR_OP_SUB: return a - b;
      VECTOR_OP_MUL, VECTOR_OP_MUL_ADD: return a * b + (op == VECTOR_OP_MUL ? 0 : c);
      VECTOR_OP_DIV: return b == 0 ? 0 : a[31] != b[31] ? -c : c;
      VECTOR_OP_MIN: return is_less ? a : b;
      VECTOR_OP_MAX: return is_less ? b : a;
      VECTOR_OP_EQUAL: return word_t'(a == b);
      VECTOR_OP_LESS: return word_t'(is_less);
      VECTOR_OP_LESS_EQUAL: return word_t'(is_less || a == b);
      VECTOR_OP_SELECT: return a != 0 ? b : c;
      VECTOR_OP_AND: return a & b;
      VECTOR_OP_OR: return a | b;
      VECTOR_OP_XOR: return a ^ b;
      VECTOR_OP_SHIFT_LEFT: return a << count;
      VECTOR_OP_SHIFT_RIGHT: return signed'(a) >>> count;
      default: return a;
    endcase
  endfunction

  function automatic float_t float_operation(vector_op_t op, float_t a, float_t b, float_t c);
    case (op)
      VECTOR_OP_ABS: return a & ~MinusZero;
      VECTOR_OP_MIN: return minimum(a, b);
      VECTOR_OP_MAX: return maximum(a, b);
      VECTOR_OP_EQUAL: return equal(a, b) ? One : Zero;
      VECTOR_OP_LESS: return less(a, b) ? One : Zero;
      VECTOR_OP_LESS_EQUAL: return less(a, b) || equal(a, b) ? One : Zero;
      VECTOR_OP_SELECT: return is_zero(a) ? c : b;
      VECTOR_OP_FLOOR, VECTOR_OP_CEIL, VECTOR_OP_ROUND:
      return round_to_whole(a, op == VECTOR_OP_FLOOR ? ROUNDING_FLOOR :
                               op == VECTOR_OP_CEIL ? ROUNDING_CEIL : ROUNDING_NEAREST);
      default: return a;
    endcase
  endfunction

  // The steps that take a float apart. Zeros and infinities get exponents so far out that the
  // scaled result is a zero or an infinity again, and what is invalid gets a NaN.
  function automatic word_t take_apart(action_t action, float_t a, float_t b);
    normal_t x = normalize(a), y = normalize(b);
    logic is_negative = a[31] && !is_zero(a);
    // A logarithm's significand lies between the square roots of 1/2 and of 2.
    logic is_halved = x.fraction >= 23'h3504f3;
    case (action)
      DIVIDEND:
      if (is_nan(a) || is_nan(b) || is_zero(a | b) || (is_infinite(a) && is_infinite(b))) return Nan;
      else return {a[31] ^ b[31], One[30:23], x.fraction};
      DIVISOR: return {One[31:23], x.fraction};
      EXPONENT_DIFFERENCE: return word_t'(exponent_t'(x.exponent - y.exponent));
      RADICAND:
      return is_nan(a) || is_negative ? Nan : {x.exponent[0] ? Two[31:23] : One[31:23], x.fraction};
      HALF_EXPONENT: return word_t'(exponent_t'(x.exponent >>> 1));
      LOG_SIGNIFICAND: return {is_halved ? Half[31:23] : One[31:23], x.fraction};
      LOG_EXPONENT: return from_integer(64'(exponent_t'(x.exponent + exponent_t'(is_halved))), 0);
      default:
      return is_nan(a) || is_negative ? Nan : is_zero(a) ? MinusInfinity : is_infinite(a) ? a : b;
    endcase
  endfunction

  typedef struct packed {
    word_t result;
    // Of DIVIDE_BIT.
    logic quotient_bit;
  } outcome_t;

  function automatic outcome_t execute(action_t action, vector_op_t op, logic is_integer, word_t a,
                                       word_t b, word_t c);
    logic [32:0] remainder = {a, c[31]};
    logic fits = remainder >= 33'(magnitude(b));
    word_t result;
    case (action)
      OPERATION:
      if (is_integer) result = integer_operation(op, a, b, c);
      else result = float_operation(op, a, b, c);
      CLAMP: result = clamp(a, b, c);
      COPY_SIGN: result = {b[31], a[30:0]};
      SELECT_BELOW_ONE: result = less(a, One) ? b : c;
      INTEGER_MAGNITUDE: result = magnitude(a);
      DIVIDE_BIT: result = remainder[31:0] - (fits ? magnitude(b) : 0);
      default: result = take_apart(action, a, b);
    endcase
    return {result, fits};
  endfunction
endpackage
