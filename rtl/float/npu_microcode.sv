// What a float lane does in each lap of an operation (U6, T7).
//
// Division, square root and the elementary functions are sequences of multiply-adds. The last four
// follow lib/Numerics/Elementary.h step by step, which names their constants. The operands start
// in X, Y and Z, the other registers as zeros, and the result ends in X.
package npu_microcode;
  import npu_pkg::*;
  import npu_float::*;

  typedef logic [2:0] register_t;
  localparam register_t X = 0, Y = 1, Z = 2, T = 3, U = 4, V = 5, W = 6;
  // The exponent that SCALED_MULTIPLY_ADD scales by.
  localparam register_t N = 7;

  typedef enum logic [4:0] {
    MULTIPLY_ADD,
    SCALED_MULTIPLY_ADD,
    // A multiply-add whose `a` is one term of the power data in that register.
    ADD_TERM,
    // The others need no multiply-add, and npu_alu has them. This one is the operation itself.
    OPERATION,
    CLAMP,
    COPY_SIGN,
    SELECT_BELOW_ONE,
    DIVIDEND,
    DIVISOR,
    EXPONENT_DIFFERENCE,
    RADICAND,
    HALF_EXPONENT,
    LOG_SIGNIFICAND,
    LOG_EXPONENT,
    LOG_SPECIAL_CASES,
    INTEGER_MAGNITUDE,
    DIVIDE_BIT
  } action_t;

  typedef struct packed {
    logic is_constant, is_absolute, is_negated;
    register_t index;
    float_t value;
  } source_t;

  typedef struct packed {
    action_t action;
    register_t result;
    source_t a, b, c;
  } step_t;

  function automatic source_t r(register_t index);
    return {3'b000, index, Zero};
  endfunction

  function automatic source_t minus(register_t index);
    return {3'b001, index, Zero};
  endfunction

  function automatic source_t absolute(register_t index);
    return {3'b010, index, Zero};
  endfunction

  function automatic source_t k(float_t value);
    return {3'b100, X, value};
  endfunction

  function automatic step_t fma(register_t result, source_t a, source_t b, source_t c);
    return {MULTIPLY_ADD, result, a, b, c};
  endfunction

  function automatic step_t add(register_t result, source_t a, source_t b);
    return fma(result, a, k(One), b);
  endfunction

  function automatic step_t multiply(register_t result, source_t a, source_t b);
    return fma(result, a, b, k(MinusZero));
  endfunction

  function automatic step_t scaled(register_t result, source_t a, source_t b, source_t c);
    return {SCALED_MULTIPLY_ADD, result, a, b, c};
  endfunction

  function automatic step_t alu(action_t action, register_t result, register_t a, register_t b);
    return {action, result, r(a), r(b), r(Z)};
  endfunction

  // One step of Horner's rule in `x`, into `sum`. The coefficients are written from the
  // highest power down, and the first step takes two.
  function automatic step_t horner(int step, register_t sum, register_t x,
                                   float_t [10:0] coefficients);
    return fma(sum, step == 0 ? k(coefficients[10]) : r(sum), r(x), k(coefficients[9-step]));
  endfunction

  localparam float_t MinusOne = 32'hbf800000, Ln2High = 32'h3f317218, Ln2Low = 32'hb102e308;

  // a / b, correctly rounded. It keeps X and Y. Newton's method finds the reciprocal, and two
  // corrections by the exact remainder the quotient (Markstein, 1990).
  localparam int DivisionSteps = 16;
  function automatic step_t division(int step, register_t result, register_t a, register_t b);
    case (step)
      0: return alu(EXPONENT_DIFFERENCE, N, a, b);
      1: return alu(DIVIDEND, T, a, b);
      2: return alu(DIVISOR, Z, b, b);
      // 24/17 - 8/17 * Z has 4 right bits.
      3: return fma(U, r(Z), k(32'hbef0f0f1), k(32'h3fb4b4b5));
      4, 9: return fma(V, minus(Z), r(U), k(One));
      5: return fma(V, r(V), r(V), r(V));
      // One ulp more than 1, so that a divisor of all ones gets its reciprocal from above.
      7: return fma(V, minus(Z), r(U), k(One + 1));
      6, 8, 10: return fma(U, r(U), r(V), r(U));
      11: return multiply(W, r(T), r(U));
      12, 14: return fma(V, minus(Z), r(W), r(T));
      13: return fma(W, r(V), r(U), r(W));
      default: return scaled(result, r(V), r(U), r(W));
    endcase
  endfunction

  // Goldschmidt's method takes U to the root and V to half its reciprocal, and two corrections by
  // the exact remainder round it.
  function automatic step_t square_root(int step);
    case (step)
      0: return alu(HALF_EXPONENT, N, X, X);
      1: return alu(RADICAND, Y, X, X);
      // The reciprocal root from 1 to 4, within 0.7%.
      2, 3, 4:
      return horner(step - 2, V, Y,
                    {32'hbc9c0f96, 32'h3e475bb0, 32'hbf3d2622, 32'h3fc73124, {7{Zero}}});
      5: return multiply(U, r(Y), r(V));
      6: return multiply(V, r(V), k(Half));
      7, 10: return fma(T, minus(U), r(V), k(Half));
      8: return fma(U, r(U), r(T), r(U));
      9, 11: return fma(V, r(V), r(T), r(V));
      12, 14: return fma(T, minus(U), r(U), r(Y));
      13: return fma(U, r(T), r(V), r(U));
      15: return scaled(U, r(T), r(V), r(U));
      default: return alu(COPY_SIGN, X, U, X);
    endcase
  endfunction

  // e^Y as 2^N * (1 + Y). It uses T and Z.
  localparam int ExponentialSteps = 11;
  function automatic step_t exponential(int step);
    // Adding this leaves the nearest integer in the low bits.
    localparam float_t Rounder = 32'h4b400000;
    case (step)
      0: return fma(N, r(Y), k(32'h3fb8aa3b), k(Rounder));
      1: return add(T, r(N), k(negate(Rounder)));
      2: return fma(Y, r(T), k(negate(Ln2High)), r(Y));
      3: return fma(Y, r(T), k(negate(Ln2Low)), r(Y));
      9: return multiply(Z, r(Y), r(Y));
      10: return fma(Y, r(Z), r(T), r(Y));
      default:
      return horner(step - 4, T, Y, {32'h39500d01, 32'h3ab60b61, 32'h3c088889, 32'h3d2aaaab,
                                     32'h3e2aaaab, Half, {5{Zero}}});
    endcase
  endfunction

  // e^Y, for a Y that is within range.
  localparam int PowerOfESteps = ExponentialSteps + 2;
  function automatic step_t power_of_e(int step, register_t result);
    if (step < ExponentialSteps) return exponential(step);
    if (step == ExponentialSteps) return add(Y, r(Y), k(One));
    return scaled(result, r(Y), k(One), k(MinusZero));
  endfunction

  function automatic step_t exp(int step);
    // From -104 to 89.
    if (step == 0) return {CLAMP, Y, r(X), k(32'hc2d00000), k(32'h42b20000)};
    return power_of_e(step - 1, X);
  endfunction

  function automatic step_t tanh(int step);
    localparam int Quotient = 2 + ExponentialSteps + 5;
    case (step)
      // Up to 10.
      0: return {CLAMP, Y, absolute(X), k(Zero), k(32'h41200000)};
      1: return add(Y, r(Y), r(Y));
      Quotient - 5: return scaled(T, k(One), k(One), k(MinusZero));
      Quotient - 4: return add(Z, r(T), k(MinusOne));
      Quotient - 3: return fma(Y, r(T), r(Y), r(Z));
      Quotient - 2: return add(Z, r(Y), k(Two));
      Quotient - 1: return alu(COPY_SIGN, Y, Y, X);
      default: return step < Quotient ? exponential(step - 2) : division(step - Quotient, X, Y, Z);
    endcase
  endfunction

  function automatic step_t log(int step);
    localparam int Series = 3 + DivisionSteps;
    case (step)
      0: return alu(LOG_SIGNIFICAND, Z, X, X);
      1: return add(Y, r(Z), k(MinusOne));
      2: return add(Z, r(Z), k(One));
      Series: return multiply(Z, r(W), r(W));
      Series + 1, Series + 2, Series + 3:
      return horner(step - Series - 1, T, Z,
                    {32'h3e638e39, 32'h3e924925, 32'h3ecccccd, 32'h3f2aaaab, {7{Zero}}});
      Series + 4: return fma(T, r(Z), r(T), minus(Y));
      Series + 5: return fma(T, r(W), r(T), r(Y));
      Series + 6: return alu(LOG_EXPONENT, U, X, X);
      Series + 7: return fma(T, r(U), k(Ln2Low), r(T));
      Series + 8: return fma(T, r(U), k(Ln2High), r(T));
      Series + 9: return alu(LOG_SPECIAL_CASES, X, X, T);
      default: return division(step - 3, W, Y, Z);
    endcase
  endfunction

  // The series goes to V and the fit to Y, and then each lane picks one.
  function automatic step_t erf(int step);
    localparam int Fit = 14, Power = Fit + 6, Pick = Power + PowerOfESteps;
    case (step)
      // Up to 4.
      0: return {CLAMP, U, absolute(X), k(Zero), k(32'h40800000)};
      1: return multiply(Z, r(U), r(U));
      Fit - 2: return fma(V, r(U), r(V), r(U));
      Fit - 1: return add(Z, r(U), k(MinusOne));
      Pick: return add(Y, k(One), minus(Y));
      Pick + 1: return {SELECT_BELOW_ONE, Y, r(U), r(V), r(Y)};
      Pick + 2: return alu(COPY_SIGN, X, Y, X);
      default: ;
    endcase
    if (step < Fit)
      return horner(step - 2, V, Z, {
          32'h327e62b9, 32'hb42fba17, 32'h35dcf365, 32'hb77a692e, 32'h38fcd193, 32'hba6016da,
          32'h3bab2de7, 32'hbcdc1672, 32'h3de71791, 32'hbec093a3, 32'h3e0375d4});
    if (step < Power)
      return horner(step - Fit, Y, Z, {
          32'h391ab013, 32'hbadb6c21, 32'h3c1e84a0, 32'hbd29700b, 32'hbf57d8fc, 32'hc028e4c6,
          32'hbfecbfe0, {4{Zero}}});
    return power_of_e(step - Power, Y);
  endfunction

  // Long division. The dividend's magnitude moves from Z into the remainder in T, a bit at a time,
  // and the quotient follows it into Z. OPERATION then gives that its sign.
  function automatic step_t integer_division(int step);
    if (step == 0) return alu(INTEGER_MAGNITUDE, Z, X, X);
    if (step <= 32) return alu(DIVIDE_BIT, T, T, Y);
    return alu(OPERATION, X, X, Y);
  endfunction

  // The last step of each is laps_of(op) - 1.
  function automatic step_t step_of(vector_op_t op, logic is_integer, int step);
    if (is_integer) return op == VECTOR_OP_DIV ? integer_division(step) : alu(OPERATION, X, X, Y);
    case (op)
      VECTOR_OP_ADD: return add(X, r(X), r(Y));
      VECTOR_OP_SUB: return add(X, r(X), minus(Y));
      VECTOR_OP_MUL: return multiply(X, r(X), r(Y));
      VECTOR_OP_MUL_ADD: return fma(X, r(X), r(Y), r(Z));
      VECTOR_OP_DIV: return division(step, X, X, Y);
      VECTOR_OP_SQRT: return square_root(step);
      VECTOR_OP_EXP: return exp(step);
      VECTOR_OP_LOG: return log(step);
      VECTOR_OP_TANH: return tanh(step);
      VECTOR_OP_ERF: return erf(step);
      default: return alu(OPERATION, X, X, Y);
    endcase
  endfunction
endpackage
