"""The value of each kind of layer, and the forward pass.

In every function ``v`` is [slot, row], ``at`` is the position of the layer's entry in ``code``, and ``p`` holds the
parameters. Two spare slots follow the network's own, as scratch.
"""

import numpy as np

from cerebel.network.kernels import program
from cerebel.network.kernels.elementary import exp, tanh
from cerebel.network.kernels.program import FIRST_PARAMETER, FIRST_SLOT, LAST_COLUMNS, LAST_ROWS, N_READ, OP, READS
from cerebel.network.memberships import membership
from cerebel.support.arrays import Floats, Ints
from cerebel.support.jit import inlined, inner

SPARE_SLOTS = 2
CONSTANT, AFFINE, SCALE, CLIP, FUNCTION, COMBINE = map(
    program.kind_code, ["constant", "affine", "scale", "clip", "function", "combine"]
)
DISTANCE, MEMBERSHIP, SOFTMIN, NORMALISE, BLEND = map(
    program.kind_code, ["distance", "membership", "softmin", "normalise", "blend"]
)
TANH, DECAY, EXP, LOG, SQRT, ABS, SIGN, SIN, COS = (
    program.op_code("function", op) for op in ["tanh", "decay", "exp", "log", "sqrt", "abs", "sign", "sin", "cos"]
)
ADD, SUBTRACT, MULTIPLY, DIVIDE, MINIMUM, MAXIMUM, ATAN2 = (
    program.op_code("combine", op) for op in ["add", "subtract", "multiply", "divide", "minimum", "maximum", "atan2"]
)


@inlined
def fields(code: Ints, at: int) -> tuple[int, int, int, int]:
    """How many slots a layer reads and writes, its first slot and its first parameter."""
    return code[at + N_READ], code[at + program.WIDTH], code[at + FIRST_SLOT], code[at + FIRST_PARAMETER]


@inlined
def weighted_sum(
    code: Ints, reads: int, n: int, p: Floats, weights: int, bias: float, v: Floats, y: int, rows: int
) -> None:
    """Set slot y to bias + the sum of n weights times the slots listed from ``reads``."""
    if rows == 1:
        for i in range(n):
            bias += p[np.uint64(weights + i)] * v[np.uint64(code[np.uint64(reads + i)]), 0]
        v[y, 0] = bias
        return
    for r in range(rows):
        v[y, r] = bias
    # Three terms for each load and store of y.
    for i in range(0, n - 2, 3):
        a, b, c = code[reads + i], code[reads + i + 1], code[reads + i + 2]
        wa, wb, wc = p[weights + i], p[weights + i + 1], p[weights + i + 2]
        for r in range(rows):
            v[y, r] = v[y, r] + wa * v[a, r] + wb * v[b, r] + wc * v[c, r]
    for i in range(n - n % 3, n):
        a, wa = code[reads + i], p[weights + i]
        for r in range(rows):
            v[y, r] += wa * v[a, r]


@inlined
def _affine(code: Ints, at: int, p: Floats, v: Floats, rows: int) -> None:
    n, m, first, w = fields(code, at)
    for j in range(m):
        weighted_sum(code, at + READS, n, p, w + j * n, p[w + m * n + j], v, first + j, rows)


@inlined
def _scale(code: Ints, at: int, p: Floats, v: Floats, rows: int) -> None:
    n, _, first, w = fields(code, at)
    for i in range(n):
        x, y, gain, offset = code[at + READS + i], first + i, p[w + i], p[w + n + i]
        for r in range(rows):
            v[y, r] = gain * v[x, r] + offset


@inlined
def _clip(code: Ints, at: int, p: Floats, v: Floats, rows: int) -> None:
    n, _, first, w = fields(code, at)
    for i in range(n):
        x, y, low, high = code[at + READS + i], first + i, p[w + i], p[w + n + i]
        for r in range(rows):
            v[y, r] = min(max(v[x, r], low), high)


@inner
def _scalar_function(op: int, x: float) -> float:
    if op == EXP:
        return np.exp(x)
    if op == LOG:
        return np.log(x)
    if op == SQRT:
        return np.sqrt(x)
    if op == ABS:
        return abs(x)
    if op == SIGN:
        return np.sign(x)
    if op == SIN:
        return np.sin(x)
    return np.cos(x) if op == COS else np.rint(x)


@inlined
def _function(code: Ints, at: int, v: Floats, rows: int) -> None:
    n, _, first, _ = fields(code, at)
    op = code[at + OP]
    for i in range(n):
        x, y = code[at + READS + i], first + i
        if op == TANH:
            for r in range(rows):
                v[y, r] = tanh(v[x, r])
        elif op == DECAY:
            for r in range(rows):
                v[y, r] = exp(-v[x, r])
        else:
            for r in range(rows):
                v[y, r] = _scalar_function(op, v[x, r])


@inner
def _scalar_combination(op: int, a: float, b: float) -> float:
    if op == SUBTRACT:
        return a - b
    if op == DIVIDE:
        return a / b
    if op == MINIMUM:
        return np.fmin(a, b)
    if op == MAXIMUM:
        return np.fmax(a, b)
    return np.arctan2(a, b) if op == ATAN2 else a**b


@inlined
def _combine(code: Ints, at: int, v: Floats, rows: int) -> None:
    _, m, first, _ = fields(code, at)
    op = code[at + OP]
    for j in range(m):
        a, b, y = code[at + READS + j], code[at + READS + m + j], first + j
        if op == ADD:
            for r in range(rows):
                v[y, r] = v[a, r] + v[b, r]
        elif op == MULTIPLY:
            for r in range(rows):
                v[y, r] = v[a, r] * v[b, r]
        else:
            for r in range(rows):
                v[y, r] = _scalar_combination(op, v[a, r], v[b, r])


@inlined
def gain_position(code: Ints, at: int, centre: int, axis: int) -> int:
    """Where a distance layer keeps one gain, which centres or axes may share."""
    n, m, _, w = fields(code, at)
    columns = code[at + LAST_COLUMNS]
    return w + m * n + min(centre, code[at + LAST_ROWS] - 1) * columns + min(axis, columns - 1)


@inlined
def _distance(code: Ints, at: int, p: Floats, v: Floats, rows: int) -> None:
    n, m, first, w = fields(code, at)
    reads, stride = at + READS, min(1, code[at + LAST_COLUMNS] - 1)
    for j in range(m):
        y, centres, gains = first + j, w + j * n, gain_position(code, at, j, 0)
        if rows == 1:
            total = 0.0
            for i in range(n):
                x = v[np.uint64(code[np.uint64(reads + i)]), 0]
                total += (p[np.uint64(gains + i * stride)] * (x - p[np.uint64(centres + i)])) ** 2
            v[y, 0] = total
            continue
        for r in range(rows):
            v[y, r] = 0.0
        for i in range(n):
            x, centre, gain = code[reads + i], p[centres + i], p[gains + i * stride]
            for r in range(rows):
                v[y, r] += (gain * (v[x, r] - centre)) ** 2


@inner
def membership_at(code: Ints, at: int, p: Floats, channel: int, x: float) -> float:
    """One channel of a membership layer at x."""
    k = code[at + LAST_COLUMNS]
    w = code[at + FIRST_PARAMETER] + channel * k
    return membership(code[at + OP], x, p[w], p[w + 1], p[w + min(2, k - 1)], p[w + k - 1])


@inlined
def _share(code: Ints, at: int, v: Floats, rows: int, softmin: bool) -> None:
    n, _, first, _ = fields(code, at)
    least, total = len(v) - 1, len(v) - 2
    for r in range(rows):
        v[least, r] = np.inf
        v[total, r] = 0.0
    for i in range(n if softmin else 0):
        x = code[at + READS + i]
        for r in range(rows):
            v[least, r] = min(v[least, r], v[x, r])
    for i in range(n):
        x, y = code[at + READS + i], first + i
        for r in range(rows):
            v[y, r] = exp(v[least, r] - v[x, r]) if softmin else v[x, r]
            v[total, r] += v[y, r]
    # Dividing, where a reciprocal of a subnormal total would overflow.
    for y in range(first, first + n):
        for r in range(rows):
            v[y, r] = v[y, r] / v[total, r] if v[total, r] != 0.0 else 0.0


@inlined
def _blend(code: Ints, at: int, p: Floats, v: Floats, rows: int) -> None:
    _, m, first, w = fields(code, at)
    rules, k, local = code[at + LAST_ROWS], code[at + LAST_COLUMNS] - 1, len(v) - 1
    for j in range(m):
        y = first + j
        for r in range(rows):
            v[y, r] = 0.0
        for rule in range(rules):
            row, strength = w + (rule * m + j) * (k + 1), code[at + READS + rule]
            weighted_sum(code, at + READS + rules, k, p, row, p[row + k], v, local, rows)
            for r in range(rows):
                v[y, r] += v[strength, r] * v[local, r]


@inner
def _rarer_layer(code: Ints, at: int, p: Floats, v: Floats, rows: int) -> None:
    n, m, first, w = fields(code, at)
    kind = code[at + program.KIND]
    for j in range(m):
        for r in range(rows):
            if kind == CONSTANT:
                v[first + j, r] = p[w + j]
            elif kind == MEMBERSHIP:
                v[first + j, r] = membership_at(code, at, p, j, v[code[at + READS + j], r])
            else:
                best = 0
                for i in range(1, n):
                    best = i if v[code[at + READS + i], r] > v[code[at + READS + best], r] else best
                v[first, r] = best


@inlined
def _forward(code: Ints, p: Floats, v: Floats, rows: int) -> None:
    for layer in range(code[program.N_LAYERS]):
        at = code[program.LAYERS_AT + layer]
        kind = code[at + program.KIND]
        if kind == AFFINE:
            _affine(code, at, p, v, rows)
        elif kind == SCALE:
            _scale(code, at, p, v, rows)
        elif kind == FUNCTION:
            _function(code, at, v, rows)
        elif kind == COMBINE:
            _combine(code, at, v, rows)
        elif kind == CLIP:
            _clip(code, at, p, v, rows)
        elif kind == DISTANCE:
            _distance(code, at, p, v, rows)
        elif kind == BLEND:
            _blend(code, at, p, v, rows)
        elif kind in (SOFTMIN, NORMALISE):
            _share(code, at, v, rows, kind == SOFTMIN)
        else:
            _rarer_layer(code, at, p, v, rows)


@inner
def forward_block(code: Ints, p: Floats, v: Floats, rows: int) -> None:
    """Fill every layer's slots in the first ``rows`` columns of ``v``, whose inputs and state are set."""
    _forward(code, p, v, rows)


@inner
def forward_row(code: Ints, p: Floats, v: Floats) -> None:
    """The same for one row, compiled without the loops over rows."""
    _forward(code, p, v, 1)
