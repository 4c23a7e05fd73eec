"""The kinds of layer: what each computes, and the shapes that it accepts.

A layer reads any earlier slots, x, and appends its results, y, as new slots.

==========  =======================================  =================================================================
Kind        Arrays                                   Value
==========  =======================================  =================================================================
constant    values (m)                               y = values
affine      weights (m, n), bias (m)                 y = weights x + bias
scale       gain (n), offset (n)                     y_i = gain_i x_i + offset_i
clip        low (n), high (n)                        y_i = min(max(x_i, low_i), high_i)
function                                             y_i = op(x_i), where decay(x) = exp(-x) and round is to even
combine                                              y_i = op(x_i, x_(m+i)), with n = 2 m
distance    centres (m, n), gains (m or 1, n or 1)   y_j = sum_i (gains_ji (x_i - centres_ji))^2
membership  parameters (n, k)                        y_i = op(x_i; parameters_i)
softmin                                              y_i = exp(-x_i) / sum(exp(-x))
normalise                                            y_i = x_i / sum(x), or 0 where the sum is 0
blend       coefficients (r, m, k + 1)               y = sum_j x_j coefficients_j [x_r, ..., x_(r+k-1), 1], n = r + k
argmax                                               y = the index of the first largest x_i
==========  =======================================  =================================================================
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cerebel.network.memberships import PARAMETER_COUNTS
from cerebel.support.arrays import Bools, Floats, Ints
from cerebel.support.errors import InputError, choose, unknown_name

ARRAY_NAMES: dict[str, tuple[str, ...]] = {
    "constant": ("values",),
    "affine": ("weights", "bias"),
    "scale": ("gain", "offset"),
    "clip": ("low", "high"),
    "function": (),
    "combine": (),
    "distance": ("centres", "gains"),
    "membership": ("parameters",),
    "softmin": (),
    "normalise": (),
    "blend": ("coefficients",),
    "argmax": (),
}
OPERATIONS: dict[str, tuple[str, ...]] = {
    "function": ("tanh", "decay", "exp", "log", "sqrt", "abs", "sign", "sin", "cos", "round"),
    "combine": ("add", "subtract", "multiply", "divide", "minimum", "maximum", "atan2", "power"),
    "membership": tuple(PARAMETER_COUNTS),
}
_ELEMENTWISE = ("scale", "clip", "function", "membership")


@dataclass(frozen=True, eq=False)
class Layer:
    """One step of a network.

    Attributes
    ----------
    kind, op
        What it computes; see the module's table. ``op`` is empty for a kind with only one operation.
    inputs
        The slots that it reads.
    arrays
        Its parameters, by name.
    name
        A label for readers, and for choosing which parameters to train. It need not be unique.
    learned
        Whether its arrays were fitted, and so count as the model's parameters.
    """

    kind: str
    inputs: Ints
    arrays: dict[str, Floats] = field(default_factory=dict)
    op: str = ""
    name: str = ""
    learned: bool = False

    def __post_init__(self) -> None:
        # Kernels check no bounds, so nothing inconsistent may get past this point.
        names = choose("layer kind", self.kind, ARRAY_NAMES)
        if self.op not in OPERATIONS.get(self.kind, ("",)):
            raise unknown_name(f"{self.kind} operation", self.op, OPERATIONS.get(self.kind, ()))
        if tuple(self.arrays) != names:
            raise InputError(f"A {self.kind} layer holds the arrays {list(names)}, not {list(self.arrays)}.")
        shapes = [array.shape for array in self.arrays.values()]
        if self.inputs.ndim != 1 or not all(shapes) or self.width < 1 or not self._fits(shapes):
            raise InputError(f"A {self.kind} layer with {self.inputs.size} inputs cannot hold arrays shaped {shapes}.")
        if not all(np.isfinite(array).all() for array in self.arrays.values()):
            raise InputError(f"A {self.kind} layer holds a parameter that is not finite.")

    def __getitem__(self, array: str) -> Floats:
        return self.arrays[array]

    @cached_property
    def width(self) -> int:
        """How many slots it writes."""
        match self.kind:
            case "constant" | "affine" | "distance":
                return len(next(iter(self.arrays.values())))
            case "combine":
                return len(self.inputs) // 2
            case "blend":
                return self["coefficients"].shape[1] if self["coefficients"].ndim == 3 else 0
            case "argmax":
                return min(1, len(self.inputs))
        return len(self.inputs)

    def _fits(self, shapes: list[tuple[int, ...]]) -> bool:
        n, m = len(self.inputs), self.width
        match self.kind:
            case "constant":
                return n == 0 and shapes == [(m,)]
            case "affine":
                return shapes == [(m, n), (m,)]
            case "scale" | "clip":
                return shapes == [(n,), (n,)]
            case "combine":
                return n == 2 * m
            case "distance":
                return shapes[0] == (m, n) and shapes[1] in [(m, n), (m, 1), (1, n), (1, 1)]
            case "membership":
                return shapes == [(n, PARAMETER_COUNTS[self.op])]
            case "blend":
                return min(shapes[0]) >= 1 and shapes[0][0] + shapes[0][2] - 1 == n
        return True

    def affected(self, changed: Bools) -> Bools:
        """Which results can change, given which inputs do."""
        if self.kind in _ELEMENTWISE:
            return changed
        if self.kind == "combine":
            return changed[: self.width] | changed[self.width :]
        if self.kind == "affine":
            return np.asarray(self["weights"][:, changed].any(axis=1))
        return np.full(self.width, changed.any())
