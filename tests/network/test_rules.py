import numpy as np
import pytest

from cerebel.network import Channel, Graph, Scaling, with_scaling
from cerebel.network.rule_finder import find_rules
from cerebel.network.rules import FuzzySet, Rule, RuleBase, Term

RANDOM = np.random.default_rng(0)
X = RANDOM.normal([5, -300, 7], [2, 50, 0], (200, 3))
INPUTS = [Channel.covering(f"x{i}", column) for i, column in enumerate(X.T)]
OUTPUTS = [Channel("a"), Channel("b")]


def scattered(graph):
    return graph.add("softmin", graph.add("distance", graph.inputs, *RANDOM.normal(size=(2, 4, 3))))


def bells(graph, op="gbellmf_distance"):
    return graph.add("membership", graph.inputs[[0, 0, 1, 1]], RANDOM.uniform(0.5, 2, (4, 3)), op=op)


def grid_of_logs(graph):
    sets = bells(graph)
    return graph.add("softmin", graph.combine("add", sets[[0, 0, 1, 1]], sets[[2, 3, 2, 3]]))


def grid_by_matrix(graph):
    return graph.add("softmin", graph.affine(bells(graph), [[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]]))


def grid_of_degrees(graph):
    sets = bells(graph, "gbellmf")
    return graph.add("normalise", graph.combine("multiply", sets[[0, 0, 1, 1]], sets[[2, 3, 2, 3]]))


def blended(graph, shares):
    return graph.add("blend", [*shares, *graph.inputs], RANDOM.normal(size=(4, 2, 4)))


def in_user_units(graph, outputs):
    return with_scaling(graph.build(outputs), Scaling.of(X), Scaling(np.array([1.0, -40]), np.array([3.0, 0.1])))


def by_the_textbook(base):
    strengths = np.array([r.weight * np.prod([t.fuzzy_set(X[:, t.input]) for t in r.terms], 0) for r in base.rules])
    local = np.array([rule.consequents for rule in base.rules]) @ np.column_stack([X, np.ones(len(X))]).T
    return np.einsum("rn,rmn->nm", strengths / strengths.sum(axis=0), local)


@pytest.mark.parametrize("premises", [scattered, grid_of_logs, grid_by_matrix, grid_of_degrees])
@pytest.mark.parametrize("consequents", [blended, lambda graph, shares: graph.affine(shares, np.eye(2, 4), 0.5)])
def test_rules_in_user_units_compute_what_the_network_does(premises, consequents):
    graph = Graph(3)
    network = in_user_units(graph, consequents(graph, premises(graph)))
    base = find_rules(network, INPUTS, OUTPUTS)
    assert len(base.rules) == 4
    assert len(base.sets(0)) == (4 if premises is scattered else 2)
    np.testing.assert_allclose(by_the_textbook(base), network.evaluate(X), rtol=1e-9)


@pytest.mark.parametrize(
    "build",
    [
        lambda g: g.affine(g.function("tanh", g.inputs), np.ones((2, 3))),
        lambda g: g.function("tanh", blended(g, scattered(g))),
        lambda g: blended(g, scattered(g)[[0, 1, 2, 2]]),
        lambda g: blended(g, g.add("softmin", g.add("distance", g.affine(g.inputs, [[1, 1, 0]]), *np.ones((2, 4, 1))))),
        lambda g: blended(g, g.add("softmin", g.add("distance", g.clip(g.inputs, -1, 1), *np.ones((2, 4, 3))))),
    ],
    ids=["perceptron", "squashed", "share-used-twice", "rotated", "clipped"],
)
def test_other_networks_have_no_rules(build):
    graph = Graph(3)
    assert find_rules(in_user_units(graph, build(graph)), INPUTS, OUTPUTS) is None


def test_rules_read_as_text():
    terms = (Term(0, FuzzySet("gaussmf", (0.5, 1))), Term(1, FuzzySet("trimf", (0, 1, 2)), negated=True))
    rule = Rule(terms, ((-2, 0, -1 / 3), None), "max", 0.5)
    assert str(RuleBase(tuple(INPUTS[:2]), tuple(OUTPUTS), (rule,))) == (
        "1. IF x0 is gaussmf(0.5, 1) OR x1 is not trimf(0, 1, 2) THEN a = -2 x0 - 0.3333 (weight 0.5)"
    )
