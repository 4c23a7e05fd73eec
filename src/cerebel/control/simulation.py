"""Running a controller on a plant."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cerebel.control import checks, loop
from cerebel.control.arithmetic import LAW, PLANT, Networks, compiled
from cerebel.control.controller import Controller
from cerebel.control.plant import Plant
from cerebel.control.run import Run
from cerebel.models.model import Model
from cerebel.network import Network
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

_NO_COLUMNS = np.empty((0, 0))


@dataclass(frozen=True, eq=False)
class Scenario:
    """A plant, a reference and the conditions of a run. Every controller that runs in it meets the same noise.

    Use ``dataclasses.replace`` to change a field. Runs may go on in several threads at once.

    Attributes
    ----------
    plant
        A ``Plant``, or a fitted ``Model``, which starts at rest.
    reference
        (rows, n_references), one row a sample; or a table or mapping that has the controller's references as columns.
        The last row is held for a preview that reaches past the end.
    noise, quantum
        The standard deviation of each sensor's Gaussian noise, and the step that its reading is then rounded to.
    delay, sensor_delay
        Rows from a command to the plant, and from a reading to the controller.
    gain, disturbance
        The plant receives ``gain`` times the saturated command, plus the ``disturbance``, (rows, n_inputs).
    varying
        For any of the plant's parameters, its value in each row, (rows,).
    substeps
        Runge-Kutta steps in each row.
    command
        The command in force before the run, from which the controller starts without a bump.
    bound
        The run stops once a state or an output is this large.
    """

    plant: Any
    reference: Any
    noise: ArrayLike = 0.0
    quantum: ArrayLike = 0.0
    delay: int = 0
    sensor_delay: int = 0
    gain: ArrayLike = 1.0
    disturbance: ArrayLike | None = None
    varying: Mapping[str, ArrayLike] = field(default_factory=dict)
    substeps: int = 1
    command: ArrayLike | None = None
    bound: float = 1e12
    seed: int = 0
    _prepared: dict[tuple[Any, ...], Floats] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.plant, Model):
            vars(self).update(plant=Plant.from_model(self.plant))
        if not isinstance(self.plant, Plant):
            raise InputError(f"Expected a Plant or a fitted Model, not {self.plant!r}. Wrap a function in Plant.")
        checks.whole("The seed", self.seed)

    def run(self, controller: Controller) -> Run:
        """Drive the plant through the reference. A run that blows up stops there; see ``Run.failed_at``."""
        plant, h = self.plant, controller.sample_time
        if plant.sample_time and not np.isclose(plant.sample_time, h, rtol=1e-6, atol=0):
            raise InputError(f"The plant steps every {plant.sample_time:g} s, but the controller every {h:g} s.")
        reference = self._reference_for(controller)
        rows, late = len(reference) - controller.preview, int(plant.feedthrough)
        process = self._process(rows, h, max(controller.lag - late, 0))
        n_states, n_outputs = 0 if process.kind == loop.FITTED else len(plant.start), len(plant.outputs)
        states, outputs, measured = (np.zeros((rows + 1, width)) for width in (n_states, n_outputs, n_outputs))
        history = loop.History(states, outputs, measured, np.zeros((rows, len(plant.inputs))))
        done = loop.compiled_loop()(
            compiled(_nothing if process.kind == loop.FITTED else plant.dynamics, PLANT),
            compiled(plant.measure or _nothing, PLANT),
            compiled(controller.law.function, LAW),
            process,
            self._regulator(controller, reference),
            history,
            self.seed % 2**32,
        )
        if late and done and not (np.abs(outputs[done]) < self.bound).all():
            done -= 1
        kept, read = slice(done), slice(late, done + late)
        columns = reference[kept], history.commands[kept], outputs[read], measured[read], states[kept]
        return Run(plant, controller, *columns, failed_at=None if done == rows else done * h)

    def _reference_for(self, controller: Controller) -> Floats:
        key = (controller.references, controller.preview)
        if key not in self._prepared:
            values, names = self.reference, [channel.name for channel in controller.references]
            values = values.to_frame() if hasattr(values, "channels") else values
            if isinstance(values, Mapping) or hasattr(values, "columns"):
                columns = list(values)
                found = checks.match("reference column", controller.references, checks.channels(map(str, columns)))
                values = np.column_stack([values[columns[i]] for i in found])
            rows = checks.table(f"The reference ({', '.join(names)})", values, len(names))
            self._prepared[key] = np.pad(rows, ((0, controller.preview), (0, 0)), mode="edge")
        return self._prepared[key]

    @cached_property
    def _deviations(self) -> Floats:
        return checks.each("noise", self.noise, len(self.plant.outputs), least=0)

    def _noise(self, rows: int) -> Floats:
        if not self._deviations.any():
            return _NO_COLUMNS
        if (rows,) not in self._prepared:
            draws = np.random.default_rng(self.seed).standard_normal((rows + 1, len(self._deviations)))
            self._prepared[rows,] = draws * self._deviations
        return self._prepared[rows,]

    def _process(self, rows: int, sample_time: float, lag: int) -> loop.Process:
        plant, n = self.plant, len(self.plant.inputs)
        fitted = isinstance(plant.dynamics, Network)
        schedule = [checks.table(f"The values of {name}", values, 1, rows) for name, values in self.varying.items()]
        pushed = _NO_COLUMNS if self.disturbance is None else checks.table("The disturbance", self.disturbance, n, rows)
        return loop.Process(
            kind=loop.FITTED if fitted else loop.DISCRETE if plant.discrete else loop.CONTINUOUS,
            substeps=checks.whole("substeps", self.substeps, 1),
            command_delay=checks.whole("delay", self.delay),
            sensor_delay=checks.whole("sensor_delay", self.sensor_delay) + lag,
            sample_time=sample_time,
            bound=float(self.bound),
            state=plant.start.copy(),
            parameters=plant.values.copy(),
            gain=checks.each("gain", self.gain, n),
            quantum=checks.each("quantum", self.quantum, len(plant.outputs), least=0),
            limits=plant.limits,
            noise=self._noise(rows),
            disturbance=pushed,
            schedule=np.hstack(schedule) if schedule else _NO_COLUMNS,
            work=np.zeros((loop.WORK_ROWS, n + len(plant.start))),
            scheduled=np.array([plant.place(name) for name in self.varying], dtype=np.int64),
            sensed=plant.sensed,
            networks=Networks.of([plant.dynamics] if fitted else []),
        )

    def _regulator(self, controller: Controller, reference: Floats) -> loop.Regulator:
        n, law = len(self.plant.inputs), controller.law
        if len(controller.commands) != n:
            raise InputError(f"The plant takes {n} inputs, but the controller gives {len(controller.commands)}.")
        start = controller.initial_state(self.command)
        return loop.Regulator(
            preview=controller.preview,
            parameters=law.parameters.copy(),
            state=start[n + 1 :],
            memory=start[: n + 1],
            work=np.zeros(n + len(controller.measured)),
            reference=reference,
            limits=controller.limits,
            largest_step=controller.rate_limits * controller.sample_time,
            sees=checks.match("plant output", controller.measured, self.plant.outputs),
            drives=checks.match("command", self.plant.inputs, controller.commands),
            networks=Networks.of(law.networks),
        )


def simulate(plant: Plant | Model, controller: Controller, reference: Any, **conditions: Any) -> Run:
    """Run ``controller`` on ``plant`` through ``reference``. See ``Scenario`` for the conditions."""
    return Scenario(plant, reference, **conditions).run(controller)


def _nothing(t: float, x: Floats, u: Floats, p: Floats, out: Floats) -> None:
    """Stands in for a function that the loop will not call."""
