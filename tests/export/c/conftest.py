import shutil
import subprocess

import numpy as np
import pytest

from cerebel.models.model import Model
from cerebel.network import Channel

WARNINGS = "-Wall -Wextra -pedantic -Wdouble-promotion -Wshadow -Wconversion -Werror".split()  # noqa: SIM905


@pytest.fixture(scope="session", autouse=True)
def _compilers():
    if not (shutil.which("gcc") and shutil.which("g++")):
        pytest.skip("needs gcc and g++")


@pytest.fixture(scope="session")
def model_of():
    """Wrap a network as a model, with output ranges from what it gives over the inputs' range."""

    def wrap(network, low=-1.0, high=1.0, outputs=None):
        rows = np.random.default_rng(1).uniform(low, high, (3000, network.n_inputs))
        seen = network.simulate(rows) if outputs is None else np.array(outputs).T
        inputs = tuple(Channel(f"u{i}", "V", low, high) for i in range(network.n_inputs))
        return Model(network, inputs, tuple(Channel.covering(f"y{i}", column) for i, column in enumerate(seen.T)))

    return wrap


@pytest.fixture(scope="session")
def run_program(tmp_path_factory):
    """Build exports and a main program with every warning fatal and UBSan on, as C or C++, and give what it prints."""

    def run(exports, main, language="c"):
        folder = tmp_path_factory.mktemp("program")
        sources = [export.save(folder)[1] for export in exports]
        includes = "".join(f'#include "{export.name}.h"\n' for export in exports)
        (folder / "main.c").write_text(
            f"#include <math.h>\n#include <stdio.h>\n#include <string.h>\n{includes}{main}\n"
        )
        compiler = ["gcc", "-std=c99"] if language == "c" else ["g++", "-std=c++11", "-x", "c++"]
        checks = ["-O0", "-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
        for command in ([*compiler, *WARNINGS, *checks, *sources, "main.c", "-lm", "-o", "main"], ["./main"]):
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stderr
        return done.stdout

    return run
