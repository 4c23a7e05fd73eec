"""What is to be controlled, along what, within which limits, and how little is known about it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cerebel.control import checks
from cerebel.control.controller import Controller, Law
from cerebel.control.laws.pid import open_loop
from cerebel.control.plant import Plant
from cerebel.control.simulation import simulate
from cerebel.logs import align
from cerebel.models.model import Model
from cerebel.network import Channel, Network
from cerebel.network.compose import members
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

MOST_CHANNELS = 4
_LEAST_NOISE = 5e-4  # of an output's range: a loop tuned with no noise at all would amplify it without bound
_SLACK = 0.08  # of a logged range: a smaller excess is not worth a note


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that a controller is tuned for.

    Attributes
    ----------
    plant, variants
        The best guess at the plant, and others that fit its log as well.
    inputs, outputs
        Their ranges set the scale of commands and errors.
    reference
        An example of what must be followed, (rows, n_outputs).
    limits, rate_limits
        (n_inputs, 2), and (n_inputs,) per second.
    noise
        Each sensor's standard deviation.
    doubt
        The model's error beyond the noise, as a share of the outputs' range.
    substeps
        Runge-Kutta steps in each row, for a continuous plant.
    """

    plant: Plant
    variants: list[Plant]
    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    reference: Floats
    sample_time: float
    limits: Floats
    rate_limits: Floats
    noise: Floats
    doubt: float
    substeps: int
    notes: list[str]

    @cached_property
    def command_span(self) -> Floats:
        """The width of each command's useful range. Limits far beyond the log's range do not count."""
        return np.minimum(np.ptp(self.limits, axis=1), 2 * _spans(self.inputs))

    @cached_property
    def output_span(self) -> Floats:
        """The width of each output's range."""
        return _spans(self.outputs)

    @cached_property
    def idle(self) -> Floats:
        """The commands before a run, about which a change of gain acts: zero, or as near to it as is allowed."""
        return np.clip(0.0, *self.limits.T)

    def controller(self, law: Network, preview: int, description: str = "") -> Controller:
        """Give a law its names, timing and limits. Its state starts at zero."""
        commands = [
            replace(channel, low=float(low), high=float(high))
            for channel, (low, high) in zip(self.inputs, self.limits, strict=True)
        ]
        return Controller(
            Law.of_network(law, np.zeros(law.n_outputs - len(commands))),
            self.outputs,
            self.outputs,
            commands,
            self.sample_time,
            self.limits,
            self.rate_limits,
            preview,
            int(self.plant.feedthrough),
            description,
        )

    def levels(self, shares: Floats) -> Floats:
        """Outputs to hold, (n, n_outputs), at ``shares`` of the way up the reference's range."""
        example, reach = self.reference, np.ptp(self.reference, axis=0)
        if len(self.inputs) >= len(self.outputs):
            return example.min(axis=0) + np.where(reach > 0, shares * reach, 0.2 * (shares - 0.5) * self.output_span)
        # With fewer inputs than outputs, only the example shows which outputs can go together.
        widest = example[:, np.argmax(reach / self.output_span)]
        order = np.argsort(widest, kind="stable")
        middles = (widest[order[1:]] + widest[order[:-1]]) / 2
        return example[order[np.searchsorted(middles, widest.min() + shares[:, 0] * np.ptp(widest))]]

    def at_rest(self, plant: Plant) -> Floats:
        """A plant's outputs when a run starts."""
        return simulate(plant, open_loop(self.inputs, self.sample_time), self.idle[None]).outputs[0]


def pose(
    subject: Model | Plant,
    reference: Any,
    limits: ArrayLike,
    rate_limits: ArrayLike | None,
    noise: ArrayLike | None,
    sample_time: float | None,
    substeps: int = 1,
) -> Problem:
    """Check what the user gave, and fill in what they left out."""
    _check_subject(subject)
    step = _sample_time(subject, sample_time)
    n_inputs, n_outputs = len(subject.inputs), len(subject.outputs)
    bounds = checks.bounds(limits, n_inputs)
    if not np.isfinite(bounds).all():
        raise InputError(f"Tuning needs finite limits on every command, not {bounds.tolist()}.")
    rates = checks.each("A rate limit", np.inf if rate_limits is None else rate_limits, n_inputs, 0, endless=True)
    rows, notes = _read_reference(reference, subject.outputs, step)
    if isinstance(subject, Model):
        plant, inputs = _started(subject, rows), subject.inputs
        variants = [_started(replace(subject, network=member), rows) for member in members(subject.network)]
        logged = np.array([(channel.low, channel.high) for channel in subject.outputs]).T
        outputs = tuple(map(_ranged, plant.outputs, np.vstack([rows, logged]).T))
        notes += _beyond_the_log(subject, rows, bounds)
        noise, doubt = _logged_noise(subject) if noise is None else noise, _doubt(subject)
    else:
        plant, variants, doubt = subject, [subject], 0.0
        bounds = checks.bounds(np.clip(bounds, plant.limits[:, :1], plant.limits[:, 1:]), n_inputs)
        inputs = tuple(Channel.covering(c.name, pair, c.unit) for c, pair in zip(plant.inputs, bounds, strict=True))
        outputs = tuple(map(_ranged, plant.outputs, rows.T))
    deviations = checks.each("noise", 0.0 if noise is None else noise, n_outputs, least=0)
    deviations = np.maximum(deviations, _LEAST_NOISE * _spans(outputs))
    return Problem(plant, variants, inputs, outputs, rows, step, bounds, rates, deviations, doubt, substeps, notes)


def _check_subject(subject: Any) -> None:
    if not isinstance(subject, Model | Plant):
        raise InputError(f"Tuning needs a fitted model or a Plant, not {subject!r}.")
    if isinstance(subject, Model) and not subject.dynamic:
        raise InputError("This model is static, so it has no loop to close. Fit it again without --static.")
    if max(len(subject.inputs), len(subject.outputs)) > MOST_CHANNELS:
        raise InputError(f"Tuning takes at most {MOST_CHANNELS} inputs and {MOST_CHANNELS} outputs. Split the plant.")
    for channel in subject.inputs + subject.outputs if isinstance(subject, Model) else ():
        if channel.low == channel.high:
            raise InputError(f"{channel.name} never changed in the log, so the model knows nothing about it.")


def _sample_time(subject: Model | Plant, given: float | None) -> float:
    own = subject.sample_time
    if own and given and not np.isclose(own, given):
        raise InputError(f"The plant steps every {own:g} s, so its controller cannot step every {given:g} s.")
    if isinstance(subject, Plant) and not (own or given):
        raise InputError("Give sample_time, the seconds between the controller's steps.")
    return checks.positive("The sample time", own or given or 1.0)


def _read_reference(reference: Any, outputs: tuple[Channel, ...], sample_time: float) -> tuple[Floats, list[str]]:
    if isinstance(reference, np.ndarray | list):
        return checks.table("The reference", reference, len(outputs)), []
    aligned = align(reference, outputs, (), sample_time)
    return np.vstack([record.inputs for record in aligned.records]), list(aligned.notes)


def _started(model: Model, reference: Floats) -> Plant:
    """Start a model at rest; or near the reference, if it is unstable and rests only where its log never went."""
    plant = Plant.from_model(model)
    if all(abs(y - (c.low + c.high) / 2) < c.high - c.low for y, c in zip(plant.start, model.outputs, strict=False)):
        return plant
    held = [(channel.low + channel.high) / 2 for channel in model.inputs], np.median(reference, axis=0)
    return Plant.from_model(model, model.network.initial_state(*(np.tile(row, (model.warmup, 1)) for row in held)))


def _ranged(channel: Channel, wanted: Floats) -> Channel:
    return Channel.covering(channel.name, wanted, channel.unit) if np.ptp(wanted) else channel


def _logged_noise(model: Model) -> list[float]:
    measured = model.scores.get("noise", {})
    return [measured.get(c.name, 4 * _LEAST_NOISE * (c.high - c.low)) for c in model.outputs]


def _doubt(model: Model) -> float:
    errors = [model.scores.get("validation_rmse", {}).get(name, 0.0) for name in model.output_names]
    excess = np.maximum(np.square(errors) - np.square(_logged_noise(model)), 0.0)
    return float(np.sqrt(np.mean(excess / _spans(model.outputs) ** 2)))


def _beyond_the_log(model: Model, reference: Floats, limits: Floats) -> list[str]:
    asked = [("The reference for", c, rows) for c, rows in zip(model.outputs, reference.T, strict=True)]
    asked += [("The allowed range of", c, pair) for c, pair in zip(model.inputs, limits, strict=True)]
    return [
        f"{what} {c.name}, {values.min():.4g} to {values.max():.4g}, leaves the range that the log covered, "
        f"{c.low:.4g} to {c.high:.4g}. The model is extrapolating there."
        for what, c, values in asked
        if max(c.low - values.min(), values.max() - c.high) > _SLACK * (c.high - c.low)
    ]


def _spans(channels: tuple[Channel, ...]) -> Floats:
    return np.array([channel.high - channel.low for channel in channels])
