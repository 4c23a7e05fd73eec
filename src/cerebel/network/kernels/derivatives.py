"""The derivative of each kind of layer, and the backward pass.

``g`` is [slot, row]: the derivative of one seed slot with respect to every other. ``d`` is [column, row] and gathers
the derivatives with respect to parameters; ``column`` gives each parameter's place there, or -1 if it is not wanted.
``live`` marks the slots that the seed depends on, and ``wanted`` those whose derivative anything needs.
"""

import numpy as np

from cerebel.network.kernels import program, values
from cerebel.network.kernels.program import LAST_COLUMNS, LAST_ROWS, OP, READS
from cerebel.network.kernels.values import fields
from cerebel.network.memberships import GAUSSMF_DISTANCE, GBELLMF_DISTANCE
from cerebel.support.arrays import Bools, Floats, Ints
from cerebel.support.jit import inner, kernel


@inner
def _add_scaled(target: Floats, t: int, factor: float, source: Floats, s: int, rows: int) -> None:
    if t >= 0:
        for r in range(rows):
            target[t, r] += factor * source[s, r]


@inner
def _add_product(target: Floats, t: int, left: Floats, a: int, right: Floats, b: int, rows: int) -> None:
    if t >= 0:
        for r in range(rows):
            target[t, r] += left[a, r] * right[b, r]


@inner
def _weighted_sum(
    code: Ints, reads: int, n: int, p: Floats, weights: int, bias: int,
    v: Floats, g: Floats, y: int, d: Floats, column: Ints, wanted: Bools, rows: int,
) -> None:  # fmt: skip
    _add_scaled(d, column[bias], 1.0, g, y, rows)
    for i in range(n):
        x = code[reads + i]
        _add_product(d, column[weights + i], g, y, v, x, rows)
        if wanted[x]:
            _add_scaled(g, x, p[weights + i], g, y, rows)


@inner
def _slope(op: int, x: float, y: float) -> float:
    if op == values.EXP:
        return y
    if op == values.LOG:
        return 1.0 / x
    if op == values.SQRT:
        return 0.5 / y if y > 0.0 else 0.0
    if op == values.ABS:
        return np.sign(x)
    if op == values.SIN:
        return np.cos(x)
    return -np.sin(x) if op == values.COS else 0.0


@inner
def _function(op: int, x: int, y: int, v: Floats, g: Floats, rows: int) -> None:
    if op == values.TANH:
        for r in range(rows):
            g[x, r] += g[y, r] * (1.0 - v[y, r] * v[y, r])
    elif op == values.DECAY:
        for r in range(rows):
            g[x, r] -= g[y, r] * v[y, r]
    else:
        for r in range(rows):
            g[x, r] += g[y, r] * _slope(op, v[x, r], v[y, r])


@inner
def _slopes(op: int, a: float, b: float, y: float) -> tuple[float, float]:
    if op == values.SUBTRACT:
        return 1.0, -1.0
    if op == values.DIVIDE:
        return 1.0 / b, -y / b
    if op == values.MINIMUM or op == values.MAXIMUM:
        return (1.0, 0.0) if y == a else (0.0, 1.0)
    if op == values.ATAN2:
        squared = max(a * a + b * b, 1e-300)
        return b / squared, -a / squared
    return (b * y / a, y * np.log(abs(a))) if a != 0.0 else (1.0 if b == 1.0 else 0.0, 0.0)


@inner
def _combine(op: int, a: int, b: int, y: int, v: Floats, g: Floats, rows: int) -> None:
    if op == values.ADD:
        _add_scaled(g, a, 1.0, g, y, rows)
        _add_scaled(g, b, 1.0, g, y, rows)
    elif op == values.MULTIPLY:
        _add_product(g, a, g, y, v, b, rows)
        _add_product(g, b, g, y, v, a, rows)
    else:
        for r in range(rows):
            by_a, by_b = _slopes(op, v[a, r], v[b, r], v[y, r])
            g[a, r] += g[y, r] * by_a
            g[b, r] += g[y, r] * by_b


@inner
def _distance(code: Ints, at: int, j: int, p: Floats, v: Floats, g: Floats, d: Floats, column: Ints, rows: int) -> None:
    n, _, first, w = fields(code, at)
    y, pull, offset = first + j, len(v) - 1, len(v) - 2
    for i in range(n):
        x, centre, gain_at = code[at + READS + i], p[w + j * n + i], values.gain_position(code, at, j, i)
        gain = p[gain_at]
        for r in range(rows):
            v[offset, r] = v[x, r] - centre
            v[pull, r] = 2.0 * gain * g[y, r] * v[offset, r]
        _add_scaled(g, x, gain, v, pull, rows)
        _add_scaled(d, column[w + j * n + i], -gain, v, pull, rows)
        _add_product(d, column[gain_at], v, pull, v, offset, rows)


@inner
def _membership(
    code: Ints, at: int, j: int, p: Floats, v: Floats, g: Floats, d: Floats, column: Ints, rows: int
) -> None:
    """Only the two distance shapes can be trained; the others give a numerical slope for their input alone."""
    _, _, first, w = fields(code, at)
    op, k, x, y = code[at + OP], code[at + LAST_COLUMNS], code[at + READS + j], first + j
    width_at, centre_at = w + j * k, w + j * k + k - 1
    for r in range(rows):
        if op != GAUSSMF_DISTANCE and op != GBELLMF_DISTANCE:
            h = 1e-6 * (1.0 + abs(v[x, r]))
            rise = values.membership_at(code, at, p, j, v[x, r] + h) - values.membership_at(code, at, p, j, v[x, r] - h)
            g[x, r] += g[y, r] * rise / (2.0 * h)
            continue
        offset = v[x, r] - p[centre_at]
        if offset == 0.0:
            continue
        # Both shapes are functions of log|offset / width|; this is the derivative with respect to that.
        by_log = 2.0 * g[y, r] * v[y, r]
        if op == GBELLMF_DISTANCE:
            by_exponent = 2.0 * g[y, r] * (1.0 - np.exp(-v[y, r]))
            by_log = by_exponent * p[width_at + 1]
            if column[width_at + 1] >= 0:
                d[column[width_at + 1], r] += by_exponent * np.log(abs(offset / p[width_at]))
        g[x, r] += by_log / offset
        if column[centre_at] >= 0:
            d[column[centre_at], r] -= by_log / offset
        if column[width_at] >= 0:
            d[column[width_at], r] -= by_log / p[width_at]


@inner
def _share(code: Ints, at: int, v: Floats, g: Floats, rows: int) -> None:
    n, _, first, _ = fields(code, at)
    mean, total = len(v) - 1, len(v) - 2
    for r in range(rows):
        v[mean, r] = v[total, r] = 0.0
    for i in range(n):
        _add_product(v, mean, g, first + i, v, first + i, rows)
        _add_scaled(v, total, 1.0, v, code[at + READS + i], rows)
    for i in range(n):
        x, y = code[at + READS + i], first + i
        if code[at + program.KIND] == values.SOFTMIN:
            for r in range(rows):
                g[x, r] += v[y, r] * (v[mean, r] - g[y, r])
        else:
            for r in range(rows):
                g[x, r] += (g[y, r] - v[mean, r]) / v[total, r] if v[total, r] != 0.0 else 0.0


@inner
def _blend(
    code: Ints, at: int, j: int, p: Floats, v: Floats, g: Floats, d: Floats, column: Ints, wanted: Bools, rows: int
) -> None:
    _, m, first, w = fields(code, at)
    rules, k, y, local = code[at + LAST_ROWS], code[at + LAST_COLUMNS] - 1, first + j, len(v) - 1
    reads = at + READS + rules
    for rule in range(rules):
        row, strength = w + (rule * m + j) * (k + 1), code[at + READS + rule]
        if wanted[strength]:
            values.weighted_sum(code, reads, k, p, row, p[row + k], v, local, rows)
            _add_product(g, strength, g, y, v, local, rows)
        for r in range(rows):
            g[local, r] = g[y, r] * v[strength, r]
        _weighted_sum(code, reads, k, p, row, row + k, v, g, local, d, column, wanted, rows)


@inner
def _one_result(
    code: Ints, at: int, j: int, p: Floats, v: Floats, g: Floats, d: Floats, column: Ints, wanted: Bools, rows: int
) -> None:
    """Pass back the derivative of result ``j`` of a layer."""
    n, m, first, w = fields(code, at)
    kind, reads, y = code[at + program.KIND], at + READS, first + j
    if kind == values.AFFINE:
        _weighted_sum(code, reads, n, p, w + j * n, w + m * n + j, v, g, y, d, column, wanted, rows)
    elif kind == values.SCALE:
        _weighted_sum(code, reads + j, 1, p, w + j, w + n + j, v, g, y, d, column, wanted, rows)
    elif kind == values.CONSTANT:
        _add_scaled(d, column[w + j], 1.0, g, y, rows)
    elif kind == values.FUNCTION:
        _function(code[at + OP], code[reads + j], y, v, g, rows)
    elif kind == values.COMBINE:
        _combine(code[at + OP], code[reads + j], code[reads + m + j], y, v, g, rows)
    elif kind == values.DISTANCE:
        _distance(code, at, j, p, v, g, d, column, rows)
    elif kind == values.MEMBERSHIP:
        _membership(code, at, j, p, v, g, d, column, rows)
    elif kind == values.BLEND:
        _blend(code, at, j, p, v, g, d, column, wanted, rows)
    elif kind == values.CLIP:
        x = code[reads + j]
        for r in range(rows):
            bound = column[w + j] if v[x, r] < v[y, r] else column[w + n + j]
            if v[x, r] == v[y, r]:
                g[x, r] += g[y, r]
            elif bound >= 0:
                d[bound, r] += g[y, r]


@inner
def _backward(
    code: Ints, p: Floats, v: Floats, g: Floats, d: Floats, column: Ints, wanted: Bools, live: Bools, rows: int
) -> None:
    for layer in range(code[program.N_LAYERS] - 1, -1, -1):
        at = code[program.LAYERS_AT + layer]
        n, m, first, _ = fields(code, at)
        kind, reached = code[at + program.KIND], False
        shared = kind == values.SOFTMIN or kind == values.NORMALISE
        for j in range(m):
            if live[first + j] and wanted[first + j]:
                reached = True
                if not shared:
                    _one_result(code, at, j, p, v, g, d, column, wanted, rows)
        if reached:
            if shared:
                _share(code, at, v, g, rows)
            for i in range(n):
                live[code[at + READS + i]] = True


@kernel
def differentiate(
    code: Ints,
    p: Floats,
    inputs: Floats,
    states: Floats,
    seeds: Ints,
    column: Ints,
    by: Ints,
    wanted: Bools,
    out: Floats,
) -> None:
    """Set out[seed, column, row] to the seeds' derivatives: first by parameter, then by each slot in ``by``."""
    v = np.empty((code[program.N_SLOTS] + values.SPARE_SLOTS, program.BLOCK))
    g, live = np.empty_like(v), np.empty(len(v), np.bool_)
    n_columns, n_inputs = out.shape[1], inputs.shape[1]
    d = np.empty((n_columns, program.BLOCK))
    for start in range(0, len(inputs), program.BLOCK):
        rows = min(program.BLOCK, len(inputs) - start)
        for r in range(rows):
            for i in range(n_inputs):
                v[i, r] = inputs[start + r, i]
            for i in range(states.shape[1]):
                v[n_inputs + i, r] = states[start + r, i]
        values.forward_block(code, p, v, rows)
        for s in range(len(seeds)):
            g.fill(0.0)
            d.fill(0.0)
            live.fill(False)
            live[seeds[s]] = True
            for r in range(rows):
                g[seeds[s], r] = 1.0
            _backward(code, p, v, g, d, column, wanted, live, rows)
            for i in range(len(by)):
                _add_scaled(d, n_columns - len(by) + i, 1.0, g, by[i], rows)
            for c in range(n_columns):
                for r in range(rows):
                    out[s, c, np.uint64(start + r)] = d[c, r]
