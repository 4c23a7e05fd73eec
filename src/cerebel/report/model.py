"""The sections of a report that need only the model: its dynamics, its equations and how to use it."""

import numpy as np

from cerebel import plots
from cerebel.models.model import Model
from cerebel.network.linearisation import Linearisation
from cerebel.network.rule_finder import find_rules
from cerebel.report.page import Page
from cerebel.support.arrays import Floats

_MOST_BODE_CHANNELS = 3
_MOST_POLES_LISTED = 9
_MOST_RULES_DRAWN = 60
_MOST_LINES_UNFOLDED = 60
_MOST_LINES = 3_000
_ON_THE_CIRCLE = 1e-7


def add_dynamics(page: Page, model: Model) -> None:
    """Add the poles and the Bode plot of a dynamic model."""
    systems = _operating_points(model)
    first, unit = next(iter(systems.values())), "s" if model.sample_time else "rows"
    frequency = "Hz" if model.sample_time else "cycles per row"
    page.section("Poles and Bode plot").text(
        "These show how the model answers small changes about an operating point, where its inputs are held still. "
        + ("Curves that differ between points show that it is nonlinear. " if len(systems) > 1 else "")
        + "Poles inside the unit circle die away, more slowly the nearer they are to it. A pole at 1 is an integrator, "
        "and one outside the circle is unstable. Trust the Bode plot only at frequencies that the log excited."
    )
    if not first.steady:
        page.notes(["The model has no steady state with its inputs held, so this is only a snapshot."], warning=True)
    listed = {name: _slowest(system)[: _MOST_POLES_LISTED // len(systems)] for name, system in systems.items()}
    rows = [[name, *_pole_row(pole, first.dt)] for name, poles in listed.items() for pole in poles]
    columns = [
        "Operating point",
        "Pole",
        "Kind",
        f"Time constant [{unit}]",
        f"Natural frequency [{frequency}]",
        "Damping ratio",
    ]
    page.figures(plots.poles(systems)).text("The slowest poles:").table(columns, rows)
    inputs, outputs = model.input_names[:_MOST_BODE_CHANNELS], model.output_names[:_MOST_BODE_CHANNELS]
    page.figures(plots.bode(systems, inputs, outputs, frequency))
    if (inputs, outputs) != (model.input_names, model.output_names):
        page.text(f"At most {_MOST_BODE_CHANNELS} inputs and outputs are drawn; model.linearise() gives them all.")


def _operating_points(model: Model) -> dict[str, Linearisation]:
    """Linearise in the middle of the inputs' ranges, and also towards each end if that makes a difference."""
    low, high = np.array([(channel.low, channel.high) for channel in model.inputs]).T
    systems: dict[str, Linearisation] = {}
    for share in (0.5, 0.2, 0.8):
        system = model.linearise(low + share * (high - low))
        name = (
            f"{model.input_names[0]} = {system.inputs[0]:.3g}" if len(low) == 1 else f"inputs at {share:.0%} of range"
        )
        if not systems or (system.steady and not any(_alike(system, other) for other in systems.values())):
            systems[name] = system
    return systems


def _alike(a: Linearisation, b: Linearisation) -> bool:
    return all(x.shape == y.shape and np.allclose(x, y, atol=0) for x, y in zip(a, b, strict=True))


def _slowest(system: Linearisation) -> list[complex]:
    """List the poles that matter most: one of each pair, and none that is a mere delay."""
    return [pole for pole in system.poles if pole.imag >= 0 and abs(pole) > 0.01]


def _pole_row(pole: complex, dt: float) -> list[object]:
    text = f"{pole.real:.5g}" + f" \N{PLUS-MINUS SIGN} {pole.imag:.4g}j" * bool(pole.imag)
    if abs(pole - 1) < _ON_THE_CIRCLE:
        return [text, "integrator", None, None, None]
    s = np.log(pole) / dt
    if abs(abs(pole) - 1) < _ON_THE_CIRCLE:
        return [text, "undamped", None, abs(s) / (2 * np.pi), 0.0]
    kind = "unstable" if s.real > 0 else "oscillating" if s.imag else "decaying"
    return [text, kind, 1 / abs(s.real), abs(s) / (2 * np.pi), -s.real / abs(s) if s.imag else None]


def add_equations(page: Page, model: Model, typical: Floats) -> None:
    """Add the model's rules or equations and, if it has no state, its shape with inputs held at ``typical`` values."""
    parts = model.network, model.inputs, model.outputs
    rules, lines = find_rules(*parts), model.equations().splitlines()
    page.section("Rules" if rules else "Equations").text(
        "This is what the model computes for each row, in the log's own names and units. "
        + "k counts rows, so y[k-1] is y one row earlier. " * bool(model.network.n_states)
        + "Numbers are rounded here; the model file holds them in full."
    )
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"# and {len(lines) - _MOST_LINES:,} more lines, which model.equations() gives"]
    page.code("\n".join(lines), fold=f"Show {len(lines):,} lines" * (len(lines) > _MOST_LINES_UNFOLDED))
    if rules and len(rules.rules) <= _MOST_RULES_DRAWN and any(rule.terms for rule in rules.rules):
        page.heading("Memberships").text(
            "Each curve shows how well an input's value fits one of the rules' fuzzy sets."
        )
        page.figures(plots.memberships(*parts))
    if not model.network.n_states and not model.classes:
        others = " The inputs that move it most are varied, and the others are held at their medians."
        page.heading("Shape").text(
            f"The model's {model.output_names[0]} over the training range, which may have corners that no row covers."
            + others * (len(model.inputs) > 2)
        )
        page.figures(plots.surface(*parts, at=typical))


def add_usage(page: Page, model: Model, horizon: int | None) -> None:
    """Add the training ranges, and the commands that come next."""
    page.section("Using the model").text("The training data covered these ranges. Outside them the model is guessing.")
    sides = [("input", model.inputs), ("output", () if model.classes else model.outputs)]
    rows = [[channel.label, role, channel.low, channel.high] for role, side in sides for channel in side]
    page.table(["Channel", "Role", "Lowest", "Highest"], rows, fold=f"All {len(rows)} channels" * (len(rows) > 12))
    shell = [
        f"cerebel predict model.json another_log.csv{f' --horizon {horizon}' if horizon else ''} -o predicted.csv",
        "cerebel export model.json --to c -o firmware",
    ]
    python = ["import cerebel", 'model = cerebel.load("model.json")']
    if model.dynamic:
        shell.insert(1, "cerebel tune model.json --reference reference.csv --limits LOW HIGH -o controller")
        python.append(f'predicted = model.simulate("another_log.csv"{f", horizon={horizon}" if horizon else ""})')
        python.append("A, B, C, D = model.linearise()")
    else:
        python.append('predicted = model.predict(cerebel.read("another_log.csv"))')
    page.text("From the command line:").code("\n".join(shell)).text("From Python:").code("\n".join(python))
