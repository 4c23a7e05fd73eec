"""The page that compares a tuned controller with the PID."""

import numpy as np

from cerebel.control.tuning import Tuning
from cerebel.control.tuning.assessment import DELAYS_TRIED, GAINS_TRIED
from cerebel.report.page import Page


def tuning_page(result: Tuning) -> Page:
    """Lay out the verdict, the comparison, both controllers' runs and the PID's gains."""
    controller, figures = result.controller, result.assessment.figures
    commands, outputs = (", ".join(c.name for c in group) for group in (controller.commands, controller.measured))
    page = Page(f"Controller for {outputs}", f"{controller.description}, driving {commands}")
    ratios = figures.rms_error / result.pid_assessment.figures.rms_error
    facts: dict[str, object] = {
        f"RMS error of {channel.name}": f"{ratio:.0%} of the PID's"
        for channel, ratio in zip(controller.measured, ratios, strict=True)
    }
    if np.isfinite(figures.most_delay):
        facts["Gain tolerated"] = f"{figures.lowest_gain:.2g} to {figures.highest_gain:.2g} times"
        facts["Added delay tolerated"] = f"{figures.most_delay:.3g} s"
    page.facts(facts).notes(result.notes, warning=True)

    page.section("Comparison").text(
        "Both controllers were tuned by one rule, on variations of the reference with noise, loads, other gains and "
        "added delay. These figures come from runs that tuning never saw. They are runs on the model, so expect "
        "somewhat larger errors on the robot."
    )
    page.table(["", "Controller", "PID"], result.table.itertuples(index=False))
    page.text(
        "Effort is a command's standard deviation, and chatter its RMS change between rows. A gain or a delay is "
        f"tolerated if the step below still comes to rest; gains from {1 / GAINS_TRIED[-1]:.1g} to "
        f"{GAINS_TRIED[-1]:.0f} and up to {DELAYS_TRIED[-1]} rows of delay were tried."
    )
    page.section("Tracking").figures(result.plot())
    page.section("Step").text("The reference steps at time 0. A controller that reads ahead starts to move earlier.")
    page.figures(result.plot(step=True))
    return _add_settings(page.section("Settings"), result)


def _add_settings(page: Page, result: Tuning) -> Page:
    controller = result.controller
    rates = np.where(np.isfinite(controller.rate_limits), controller.rate_limits, np.nan)
    limits = zip([c.label for c in controller.commands], *controller.limits.T, rates, strict=True)
    page.text(result.timing).table(["Command", "Lowest", "Highest", "Fastest change per second"], limits)
    page.table(["Sensor", "Noise assumed"], zip([c.label for c in controller.measured], result.noise, strict=True))
    page.heading("The PID").text("u = kp (r - y) + ki integral(r - y) + kd s / (filter time s + 1) (weight r - y)")
    columns = ["Command", "Measured", "kp", "ki", "kd", "Filter time [s]", "Weight"]
    page.table(columns, result.gains.itertuples(index=False))
    return page.heading("To C").code("cerebel export controller.json --to c --name controller -o firmware")
