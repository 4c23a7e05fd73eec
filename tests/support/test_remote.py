"""Against a real scheduler and two worker processes, all on loopback."""

import itertools
import json
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import cerebel
from cerebel.control import Scenario, pid, signals, sweep
from cerebel.control.examples import loaded_motor
from cerebel.storage import model_text
from cerebel.support import remote
from cerebel.support.parallel import run_tasks

distributed = pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        while not (folder / "scheduler.json").exists() or not (folder / "scheduler.json").stat().st_size:
            assert self.processes[0].poll() is None
            time.sleep(0.1)
        self.address = json.loads((folder / "scheduler.json").read_text())["address"]

    def start(self, *words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))

    def with_two_workers(self):
        for _ in range(2 - sum(worker.poll() is None for worker in self.processes[1:])):
            self.start("worker", self.address, "--no-nanny", "--nthreads", "1", "--local-directory", ".")
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        return self.address


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("dask"))
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(remote, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(cerebel.InputError, match=f"Cannot reach a Dask scheduler at '{address}'"):
            list(run_tasks(abs, [1], scheduler=address))


def test_a_scheduler_without_workers_is_no_endless_wait(monkeypatch, tmp_path):
    monkeypatch.setattr(remote, "WORKER_SECONDS", 0.5)
    idle = Cluster(tmp_path)
    try:
        with pytest.raises(cerebel.InputError, match="has no workers"):
            list(run_tasks(abs, [1], scheduler=idle.address))
    finally:
        idle.processes[0].kill()
        idle.processes[0].wait()


def test_tasks_are_drawn_as_they_are_needed_and_errors_come_back(cluster):
    address, endless = cluster.with_two_workers(), itertools.count()
    results = run_tasks(lambda n: n * n, endless, scheduler=address)
    assert list(itertools.islice(results, 30)) == [n * n for n in range(30)]
    results.close()
    assert next(endless) < 50
    with pytest.raises(ZeroDivisionError):
        list(run_tasks(lambda n: 1 / n, [1, 0], scheduler=address))


def test_search_and_tuning_give_the_same_files(cluster):
    u = signals.random_steps(400, hold=(3, 15))
    y = np.convolve(u, 0.2 * 0.8 ** np.arange(40))[:400] + np.random.default_rng(0).normal(0, 0.01, 400)
    files = []
    for place in ({"jobs": 2}, {"scheduler": cluster.with_two_workers()}):
        model = cerebel.identify(
            {"u": u, "y": np.roll(y, 1)}, ["u"], ["y"], model="linear", effort="quick", **place
        ).best
        tuning = cerebel.tune(model, 0.5 * np.sin(np.arange(300) / 10), (-1, 1), **place)
        files.append([model_text(made) for made in (model, tuning.controller, tuning.pid)])
    assert files[0] == files[1]


def test_a_sweep_survives_the_death_of_a_worker(cluster):
    scenario = Scenario(loaded_motor(), np.full(200, 0.3), noise=0.003, substeps=8)
    controller = pid(20, 40, 1, sample_time=0.01, measured="angle", commands="voltage", limits=(-5, 5))
    arguments, address = (scenario, controller, {"gravity": (3, 7)}, 600), cluster.with_two_workers()
    victim = cluster.processes[-1]

    def kill_midway(what, done, total):
        if done > total / 3 and victim.poll() is None:
            victim.kill()
            victim.wait()

    scores = sweep(*arguments, scheduler=address, progress=kill_midway).scores
    assert victim.returncode
    assert np.array_equal(scores, sweep(*arguments).scores)
