import shutil
import subprocess
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cerebel
from cerebel import InputError
from cerebel.export import fis_text, read_fis

needs_fuzzylite = pytest.mark.skipif(not shutil.which("fuzzylite"), reason="needs the fuzzylite program")
ROWS = np.vstack([np.random.default_rng(0).uniform(-4, 4, (200, 2)), [[0, 0], [-1, 1], [1, -1], [2, 0.5]]])
SETS = {
    "gaussmf": [0.8, -1],
    "gbellmf": [1.5, 2.2, 1],
    "gauss2mf": [0.5, -1, 1.2, 1],
    "sigmf": [-2, 0.5],
    "dsigmf": [3, -1, 3, 2],
    "psigmf": [2, -1, -3, 2],
    "trimf": [-3, -1, 2],
    "trapmf": [-1, -1, 1, 3],
    "smf": [-2, 1],
    "zmf": [-1, 2],
    "pimf": [-3, -1, 0, 3],
    "linsmf": [-1, 2],
    "linzmf": [-2, 1],
}
PLAIN = """[System]
Name='plain'
Type='sugeno'
NumInputs=2
NumOutputs=1
NumRules=2
AndMethod='prod'
OrMethod='max'
DefuzzMethod='wtaver'

[Input1]
Name='level'
Range=[-4 4]
NumMFs=2
MF1='low':'trimf',[-3 -1 1]
MF2='high':'trimf',[-1 1 3]

[Input2]
Name='rate'
Range=[-4 4]
NumMFs=0

[Output1]
Name='valve'
Range=[2 10]
NumMFs=2
MF1='shut':'constant',[1.5]
MF2='open':'linear',[1 2 3]

[Rules]
1 0, 1 (1) : 1
2 0, 2 (0.5) : 1
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(text, encoding="utf-8"):
        path = tmp_path_factory.mktemp("fis") / "system.fis"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def degree(shape, x):
    """The definitions in MATLAB's manual."""
    p = SETS[shape]

    def gauss(sigma, centre):
        return np.exp(-((x - centre) ** 2) / (2 * sigma**2))

    def sigmoid(slope, centre):
        return 1 / (1 + np.exp(-slope * (x - centre)))

    def s_curve(a, b):
        halves = 2 * ((x - a) / (b - a)) ** 2, 1 - 2 * ((x - b) / (b - a)) ** 2
        return np.select([x <= a, x <= (a + b) / 2, x <= b], [0, *halves], 1)

    return {
        "gaussmf": lambda: gauss(*p),
        "gbellmf": lambda: 1 / (1 + abs((x - p[2]) / p[0]) ** (2 * p[1])),
        "gauss2mf": lambda: np.where(x < p[1], gauss(*p[:2]), 1) * np.where(x > p[3], gauss(*p[2:]), 1),
        "sigmf": lambda: sigmoid(*p),
        "dsigmf": lambda: sigmoid(*p[:2]) - sigmoid(*p[2:]),
        "psigmf": lambda: sigmoid(*p[:2]) * sigmoid(*p[2:]),
        "trimf": lambda: np.interp(x, p, [0, 1, 0]),
        "trapmf": lambda: np.interp(x, p[2:], [1, 0]) * (x >= p[1]),
        "smf": lambda: s_curve(*p),
        "zmf": lambda: 1 - s_curve(*p),
        "pimf": lambda: s_curve(*p[:2]) * (1 - s_curve(*p[2:])),
        "linsmf": lambda: np.interp(x, p, [0, 1]),
        "linzmf": lambda: np.interp(x, p, [1, 0]),
    }[shape]()


def system(shapes, rules, both="prod", either="max", defuzz="wtaver"):
    """Two inputs that share ``shapes``, and two outputs with the consequents 7 and x - 2 y + 1."""
    head = f"[System]\nType='sugeno'\nNumInputs=2\nNumOutputs=2\nNumRules={len(rules)}\n"
    methods = f"AndMethod='{both}'\nOrMethod='{either}'\nDefuzzMethod='{defuzz}'\n"
    sets = "".join(f"MF{i}='m{i}':'{shape}',{SETS[shape]}\n" for i, shape in enumerate(shapes, 1))
    inputs = "".join(f"[Input{i}]\nName='x{i}'\nRange=[-4 4]\nNumMFs={len(shapes)}\n{sets}" for i in (1, 2))
    ends = "NumMFs=2\nMF1='a':'constant',[7]\nMF2='b':'linear',[1 -2 1]\n"
    outputs = "".join(f"[Output{i}]\nName='y{i}'\nRange=[-10 {10 * i}]\n{ends}" for i in (1, 2))
    lines = "".join("{} {}, {} {} ({}) : {}\n".format(*rule) for rule in rules)
    return f"{head}{methods}{inputs}{outputs}[Rules]\n{lines}"


def evalfis(shapes, rules, both="prod", either="max", defuzz="wtaver"):
    join = {"prod": np.multiply, "min": np.minimum, "max": np.maximum, "probor": lambda a, b: a + b - a * b}
    totals, sums = np.zeros((2, 2, len(ROWS)))
    for *indices, weight, connection in rules:
        degrees = [
            (i < 0) + np.sign(i) * degree(shapes[abs(i) - 1], x) for i, x in zip(indices, ROWS.T, strict=False) if i
        ]
        strength = weight * reduce(join[(both, either)[connection - 1]], degrees)
        for output in np.flatnonzero(indices[2:]):
            totals[output] += strength
            sums[output] += strength * (7 if indices[2 + output] == 1 else ROWS @ [1, -2] + 1)
    divisor = np.where((totals > 0) & (defuzz == "wtaver"), totals, 1)
    return np.where(totals > 0, sums / divisor, [[0], [5]]).T


def run_fuzzylite(path, rows):
    np.savetxt(path.with_suffix(".in"), rows)
    options = {"-i": path, "-of": "fld", "-d": path.with_suffix(".in"), "-decimals": 12, "-dheader": "false"}
    words = [str(word) for pair in options.items() for word in pair]
    printed = subprocess.run(["fuzzylite", *words], capture_output=True, text=True, check=True).stdout
    return np.loadtxt(printed.splitlines())[:, rows.shape[1] :]


@pytest.mark.parametrize("shape", SETS)
def test_each_membership_function_matches_its_definition(saved, shape):
    model = read_fis(saved(system([shape], [(1, 0, 1, 1, 1, 1), (-1, 0, 2, 2, 0, 1)], defuzz="wtsum")))
    np.testing.assert_allclose(model.predict(ROWS)[:, 0], 7 * degree(shape, ROWS[:, 0]), atol=1e-12)


@st.composite
def systems(draw):
    in_logs = draw(st.booleans())
    shapes = draw(st.lists(st.sampled_from(list(SETS)[: 2 if in_logs else None]), min_size=2, max_size=2))
    term, conclusion = st.integers(0 if in_logs else -2, 2), st.integers(0, 2)
    rule = st.tuples(term, term, conclusion, conclusion, st.sampled_from([1, 0.3, 0]), st.integers(1, 2))
    rules = draw(st.lists(rule.filter(lambda rule: any(rule[:2])), max_size=5))
    methods = [draw(st.sampled_from(pair)) for pair in (["prod", "min"], ["max", "probor"], ["wtaver", "wtsum"])]
    return shapes, [(1, 2, 1, 2, 1, 1), *rules], *methods


@given(systems())
def test_any_system_matches_a_plain_evaluation_and_survives_being_written(saved, parts):
    model = read_fis(saved(system(*parts)))
    np.testing.assert_allclose(model.predict(ROWS), evalfis(*parts), atol=1e-9)
    np.testing.assert_allclose(read_fis(saved(fis_text(model))).predict(ROWS), evalfis(*parts), atol=1e-9)


@needs_fuzzylite
@pytest.mark.parametrize("shape", SETS)
def test_fuzzylite_reads_every_shape_that_we_write(saved, shape):
    parts = [shape, "gbellmf"], [(1, -2, 1, 0, 0.5, 1), (2, 1, 2, 1, 1, 2), (0, 2, 1, 2, 1, 1)], "min", "probor"
    written = saved(fis_text(read_fis(saved(system(*parts)))))
    np.testing.assert_allclose(run_fuzzylite(written, ROWS), evalfis(*parts), atol=5e-3)


@pytest.mark.parametrize(("shape", "far"), [("'trimf',[-1 1 3]", 3.5), ("'gaussmf',[1 1]", 41)])
def test_where_no_rule_fires_the_output_is_the_middle_of_its_range(saved, shape, far):
    text = PLAIN.replace("'trimf',[-3 -1 1]", shape).replace("'trimf',[-1 1 3]", shape)
    assert read_fis(saved(text)).predict([[far, 0], [1, 0]]) == pytest.approx([6, (1.5 + 0.5 * 4) / 1.5])


def test_a_gaussian_rule_still_fires_far_out(saved):
    text = PLAIN.replace("'trimf',[-3 -1 1]", "'gaussmf',[1 0]").replace("'trimf',[-1 1 3]", "'gaussmf',[1 9]")
    assert read_fis(saved(text)).predict([[-37, 0]]) == pytest.approx([1.5])


def test_an_infinite_shoulder_is_flat(saved):
    model = read_fis(saved(PLAIN.replace("'trimf',[-3 -1 1]", "'trapmf',[-Inf -Inf -1 1]")))
    assert model.predict([[-1e6, 0], [0, 0]]) == pytest.approx([1.5, 2])


@pytest.mark.parametrize(
    ("old", "new", "encoding"),
    [
        ("\n", "\r\n", "utf-8-sig"),
        ("\n", "  % 5° note\r", "cp1252"),
        ("=", " = ", "utf-16"),
        ("'", '"', "utf-8"),
        ("Range", "  RANGE", "utf-8"),
        ("[1 2 3]", "[1, 2,\t3e0];", "utf-8"),
        ("[-1 1 3]", "[-1 1 3 0]", "utf-8"),
        ("2 0, 2 (0.5) : 1", "2.000 0.000 , 2.000 (0.500) : 1", "utf-8"),
        ("'low'", "'a:b=c, 100% [x]'", "utf-8"),
    ],
)
def test_spelling_does_not_change_the_system(saved, old, new, encoding):
    model, plain = cerebel.load(saved(PLAIN.replace(old, new), encoding)), read_fis(saved(PLAIN))
    assert (model.inputs, model.outputs) == (plain.inputs, plain.outputs)
    np.testing.assert_array_equal(model.predict(ROWS), plain.predict(ROWS))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sugeno", "mamdani", "Mamdani"),
        ("[System]", "", "not a .fis file"),
        ("2 0, 2 (0.5) : 1\n", "", "NumRules does not match the 1 rules"),
        ("NumInputs=2", "NumInputs=1000000000", "NumInputs does not match"),
        ("'trimf',[-1 1 3]", "'mymf',[1]", "line 16.*Unknown membership function 'mymf'"),
        ("[-1 1 3]", "[3 1 -1]", "must not decrease"),
        ("'trimf',[-1 1 3]", "'gaussmf',[1,5 0]", "point, not a comma"),
        ("'trimf',[-1 1 3]", "'gaussmf',[0 1]", "must not be zero"),
        ("[1 2 3]", "[1 2]", "takes 3 parameters"),
        ("[1.5]", "[pi/2]", "plain numbers"),
        ("2 0, 2", "3 0, 2", "no membership function number 3"),
        ("2 0, 2", "1.2 0, 2", "hedges"),
        ("2 0, 2", "2, 0 2", "2 numbers for the inputs"),
        ("(0.5)", "(2)", "weight"),
        ("wtaver", "centroid", "wtaver, wtsum"),
        ("'rate'", "'level'", "repeats the name"),
    ],
)
def test_faults_are_named(saved, old, new, message):
    with pytest.raises(InputError, match=message):
        read_fis(saved(PLAIN.replace(old, new)))


@given(st.integers(0, len(PLAIN)), st.integers(0, 30), st.text("0123456789-.,:'[]()=\n eInf", max_size=4))
def test_a_damaged_file_is_read_or_refused_cleanly(saved, at, length, insert):
    try:
        model = read_fis(saved(PLAIN[:at] + insert + PLAIN[at + length :]))
    except InputError:
        return
    assert np.isfinite(model.predict(ROWS)).all()


@pytest.mark.parametrize("name", ["cubic_approximator", "invkine1", "slbb", "sltbu_fl", "tanksg"])
def test_real_files_match_their_reference_outputs(shared, name):
    folder = shared / "data" / "fis"
    table = np.loadtxt(folder / "with_outputs" / f"{name}.fld", skiprows=1)
    exported = read_fis(folder / "with_outputs" / f"{name}.fis").predict(table[:, :-1])
    np.testing.assert_allclose(exported, table[:, -1], atol=3e-3 if name == "invkine1" else 1e-5)
    original = read_fis(folder / f"{name}.fis").predict(table[:, :-1])
    assert np.median(np.abs(original - exported)) < 0.01 * np.ptp(exported)


@needs_fuzzylite
@pytest.mark.parametrize("settings", [{"n_rules": 4}, {"partition": "grid", "membership": "bell", "order": 0}])
def test_fuzzylite_agrees_with_a_fitted_anfis(saved, settings):
    X = pd.DataFrame(ROWS * [1, 100] + [0, 900], columns=["is", "it's\n[Rules] % // θ=1"])
    Y = np.column_stack([np.sin(ROWS[:, 0] / 2), ROWS.prod(axis=1)])
    fitted = cerebel.ANFIS(max_iter=3, **settings).fit(X, Y)
    path = saved(fis_text(fitted))
    np.testing.assert_allclose(read_fis(path).predict(X.to_numpy()), fitted.predict(X), atol=1e-9)
    np.testing.assert_allclose(run_fuzzylite(path, X.to_numpy()), fitted.predict(X), atol=1e-2)


def test_a_model_without_rules_is_refused():
    with pytest.raises(InputError, match=r"cannot express.*C or ONNX"):
        fis_text(cerebel.MLP(hidden=(2,), max_iter=1).fit(ROWS, ROWS[:, 0]))
