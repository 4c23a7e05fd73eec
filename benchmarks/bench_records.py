"""The default search on public records. Each test record is scored once, after the choice."""

import time
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import Table
from cerebel import identify


@dataclass
class Record:
    title: str
    path: str
    inputs: str
    outputs: str
    warmup: int | None = 20
    factor: float = 1.0
    target: str = ""
    best_known: str = ""
    tests: tuple[str, ...] = ("test",)

    def score(self, model, data, test):
        prediction = model.run(data / f"{self.path}_{test}.csv", self.warmup)
        squares = np.nanmean(prediction.errors**2, axis=0)
        if self.warmup is None:
            return float(np.mean(squares / np.vstack([record.outputs for record in prediction.records]).var(axis=0)))
        return self.factor * float(np.sqrt(squares.mean()))

    def fit(self, data, **options):
        start = time.perf_counter()
        found = identify(data / f"{self.path}_train.csv", self.inputs, self.outputs, static=not self.warmup, **options)
        return found.best, time.perf_counter() - start


RECORDS = [
    Record("Silverbox: multisine; arrow (mV)", "sysid/silverbox", "input_V", "output_V", 50, 1e3,
           "0.20; 0.26", "0.301; 0.26", ("test", "test_arrow")),
    Record("Cascaded tanks (V)", "sysid/cascaded_tanks", "pump_V", "level_V", 50, 1, "0.25", "0.33; 0.19 with physics"),
    Record("EMPS (mm)", "sysid/emps", "motor_voltage_V", "position_m", 20, 1e3, "2.6", "2.64"),
    Record("Hydraulic actuator", "sysid/hydraulic_actuator", "valve_opening", "oil_pressure", 20, 1, "0.33", "0.67"),
    Record("SARCOS", "inverse_dynamics/sarcos", "q*", "tau*", None, 1, "0.075", "0.15"),
    Record("UR10e", "inverse_dynamics/ur10e", "q*", "current*", None, 1, "0.08", "0.43"),
    Record("Hair dryer", "sysid/hair_dryer", "heater_V", "air_temperature"),
    Record("Coupled drives", "sysid/coupled_drives_prbs", "motor_input", "pulley_speed"),
    Record("Gas furnace", "sysid/gas_furnace", "gas_rate", "co2"),
    Record("Flexible arm", "sysid/flexible_arm", "reaction_torque", "arm_acceleration"),
    Record("iRobot Create", "mobile/create_robot1", "cmd_v_m_s,cmd_w_rad_s", "v_m_s,w_rad_s"),
]  # fmt: skip


def joined(values):
    return "; ".join(f"{value:.3g}" for value in values)


def measure(record, data):
    models, seconds = zip(*(record.fit(data, seed=seed) for seed in range(3 if record.target else 1)), strict=True)
    scores = np.array([[record.score(model, data, test) for test in record.tests] for model in models])
    linear, _ = record.fit(data, model="linear", effort="quick")
    return [
        record.title,
        f"**{joined(np.median(scores, axis=0))}**",
        joined(scores.max(axis=0)),
        joined(record.score(linear, data, test) for test in record.tests),
        record.target,
        record.best_known,
        int(np.median([model.n_parameters for model in models])),
        float(np.median(seconds)),
    ]


def run(data):
    if data is None:
        return []
    method = (
        "`identify` with default settings and normal effort on both cores, for seeds 0 to 2 (0 alone where there is no "
        "target). Dynamic sets give free-run RMSE on the test record after its warm-up (50 rows for Silverbox and the "
        "tanks, else 20). The two arms are static, and give the mean over joints of test MSE / variance."
    )
    columns = ["Set", "Median", "Worst seed", "Linear", "Target", "Best known", "Parameters", "Fit (s)"]
    return [Table("Public records", method, columns, [measure(record, data) for record in RECORDS])]
