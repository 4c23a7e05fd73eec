"""exp and tanh as polynomials, which vectorise where calls to the C library do not."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cerebel.support.jit import inlined

_LOG2_E = 1.4426950408889634
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# Adding this leaves the nearest integer, plus the exponent's bias, in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
_C = tuple(1.0 / math.factorial(power) for power in range(13))


@intrinsic
def _low_bits_as_exponent(typing_context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(64))
        return builder.bitcast(builder.shl(bits, ir.IntType(64)(52)), ir.DoubleType())

    return types.float64(types.float64), generate


@inlined
def exp(x: float) -> float:
    """e^x to a few units in the last place, with x held within +-300 so that no slow subnormal follows."""
    x = -300.0 if x < -300.0 else x
    x = 300.0 if x > 300.0 else x
    shifted = x * _LOG2_E + _ROUNDER
    whole = shifted - _ROUNDER
    r = x - whole * _LN2_HIGH - whole * _LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    low = _C[0] + r * _C[1] + r2 * (_C[2] + r * _C[3])
    middle = _C[4] + r * _C[5] + r2 * (_C[6] + r * _C[7])
    high = _C[8] + r * _C[9] + r2 * (_C[10] + r * _C[11]) + r4 * _C[12]
    return (low + r4 * (middle + r4 * high)) * _low_bits_as_exponent(shifted)  # type: ignore[call-arg]


@inlined
def tanh(x: float) -> float:
    """tanh(x) to an absolute error of about 1e-15."""
    return 1.0 - 2.0 / (exp(2.0 * x) + 1.0)
