"""The arm's closed loop, in cerebel and in python-control."""

import control
import numpy as np

from benchmarks.harness import Table, best_seconds
from cerebel.control import Controller, simulate
from cerebel.robots.arm import controllers, plant

H, PEER_SECONDS = plant.SAMPLE_TIME, 3.0
LIMITS = np.array([100.0, 40.0])


def rigid_body(q, v):
    coupling, outer = 0.87 * np.cos(q[1]), 0.87 * 9.8 * np.cos(q[0] + q[1])
    inertia = np.array([[3.66 + 2 * coupling, 0.76 + coupling], [0.76 + coupling, 0.76]])
    coriolis = 0.87 * np.sin(q[1]) * np.array([[-v[1], -v[0] - v[1]], [v[0], 0.0]])
    return inertia, coriolis @ v + np.array([3.04 * 9.8 * np.cos(q[0]) + outer, outer])


def slope(t, x, torque):
    inertia, bias = rigid_body(x[:2], x[2:])
    net = torque - bias - 2 * np.tanh(x[2:] / 0.02) - x[2:] - np.sin(t)
    return np.concatenate([x[2:], np.linalg.solve(inertia, net)])


def arm_step(t, x, torque, params):
    a = slope(t, x, torque)
    b = slope(t + H / 2, x + H / 2 * a, torque)
    c = slope(t + H / 2, x + H / 2 * b, torque)
    return x + H / 6 * (a + 2 * b + 2 * c + slope(t + H, x + H * c, torque))


def law(state, reference, q):
    """The computed-torque PID, with its next state."""
    last, speed, integral, free = state.reshape(4, 2)
    speed = speed + 0.25 * ((q - last) / H - speed)
    error = reference[:2] - q
    integral = integral + H * free * error
    inertia, bias = rigid_body(q, speed)
    wanted = 0.75 * (inertia @ (reference[4:] + 60 * (reference[2:4] - speed) + 1200 * error + 8000 * integral) + bias)
    torque = wanted.clip(-LIMITS, LIMITS)
    return torque, np.concatenate([q, speed, integral, torque == wanted])


def interconnected():
    wanted, angles, torques = [f"r{i}" for i in range(6)], ["q1", "q2"], ["tau1", "tau2"]
    arm = control.nlsys(arm_step, lambda t, x, u, p: x[:2], inputs=torques, outputs=angles, states=4, dt=H)
    controller = control.nlsys(
        lambda t, x, u, p: law(x, u[:6], u[6:])[1],
        lambda t, x, u, p: law(x, u[:6], u[6:])[0],
        inputs=wanted + angles,
        outputs=torques,
        states=8,
        dt=H,
    )
    return control.interconnect([arm, controller], inputs=wanted, outputs=angles)


def fused():
    def update(t, x, reference, params):
        torque, following = law(x[4:], reference, x[:2])
        return np.concatenate([arm_step(t, x[:4], torque, params), following])

    return control.nlsys(update, lambda t, x, u, p: x[:2], inputs=6, outputs=2, states=12, dt=H)


def run(data):
    reference, pid = plant.scenario().reference, controllers.pid()
    angles = simulate(plant.PLANT, pid, reference).outputs
    short = reference[: round(PEER_SECONDS / H)]
    start = [*plant.PLANT.start, *plant.PLANT.start[:2], 0, 0, 0, 0, 1, 1]

    def speed(controller):
        simulate(plant.PLANT, controller, short)
        return len(reference) / best_seconds(lambda: simulate(plant.PLANT, controller, reference), 7)

    ours = speed(pid)
    rows = [["cerebel", ours, 1.0, ""]]
    for name, system in {
        "python-control, interconnect": interconnected(),
        "python-control, one system": fused(),
    }.items():
        results = []

        def respond(system=system, results=results):
            results.append(control.input_output_response(system, np.arange(len(short)) * H, short.T, start))

        theirs = len(short) / best_seconds(respond, 2)
        rows.append([name, theirs, ours / theirs, float(np.abs(results[0].outputs.T - angles[: len(short)]).max())])
    adaptive = controllers.adaptive(0)
    loaded = Controller.from_document(adaptive.to_document())
    rows += [
        ["cerebel, adaptive sliding mode", speed(adaptive), "", ""],
        ["the same, loaded from its file", speed(loaded), "", ""],
    ]
    method = (
        "The two-joint arm under its computed-torque PID, with one RK4 step a millisecond and no noise, on one core "
        f"and after compilation. python-control {control.__version__} runs the same equations in NumPy, as two "
        "connected systems and as one."
    )
    columns = ["Simulator", "Steps per second", "cerebel is faster by", "Largest difference in angle (rad)"]
    return [Table("Closed-loop simulation", method, columns, rows)]
