"""Choosing channels: by name, by pattern, and by derived expression."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from cerebel.logs.derived import FUNCTIONS, Step, Term
from cerebel.logs.log import Log
from cerebel.logs.names import loosely
from cerebel.support.errors import InputError, unknown_name

Names = str | Sequence[str]

_CALL = re.compile(r"(\w+)\((.*?)(?:,\s*(\d*\.?\d+(?:e[-+]?\d+)?)\s*)?\)", re.S)
_DEEPEST = 8


def choose_channels(log: Log, inputs: Names, outputs: Names) -> tuple[list[Term], list[Term]]:
    """Resolve what the user asked for. A pattern passes over the time column and whatever the other side names."""
    texts = [_split(log, inputs, "input"), _split(log, outputs, "output")]
    plain_inputs = [term for text in texts[0] for term, by_pattern in _expand(log, text) if not by_pattern]
    chosen_outputs = _choose(log, texts[1], plain_inputs)
    chosen_inputs = _choose(log, texts[0], chosen_outputs)
    if not chosen_inputs or not chosen_outputs:
        raise InputError("The inputs and the outputs match the same columns. Name them apart.")
    taken = {_identity(log, term) for term in chosen_outputs}
    for term in chosen_inputs:
        if _identity(log, term) in taken:
            raise InputError(f"{term.name} is both an input and an output. Past outputs are used without being named.")
    return chosen_inputs, chosen_outputs


def parse_term(log: Log, text: str) -> Term:
    """Take an expression apart, down to a name or pattern. A column that has the whole expression as its name wins."""
    steps: list[Step] = []
    while (call := _CALL.fullmatch(text)) and (call[1] in FUNCTIONS or call[2] in log) and text not in log:
        if call[1] not in FUNCTIONS:
            raise unknown_name("function", call[1], FUNCTIONS)
        if call[3] and (call[1] != "sign" or not 1e-300 < float(call[3]) < 1e300):
            raise InputError(f"In {text}: only sign takes a second argument, its width, which must be positive.")
        if len(steps) == _DEEPEST:
            raise InputError(f"Functions nest at most {_DEEPEST} deep.")
        steps.insert(0, Step(call[1], float(call[3]) if call[3] else None))
        text = call[2].strip()
    return Term(text, tuple(steps))


def _split(log: Log, names: Names, role: str) -> list[str]:
    """Split lists at the commas that are not inside brackets or part of a column's name."""
    texts = []
    for item in [names] if isinstance(names, str | int) else names:
        pieces = str(item).split(",")
        while pieces:
            taken = next((n for n in (4, 3, 2) if n <= len(pieces) and _is_column(log, ",".join(pieces[:n]))), 1)
            while taken < len(pieces) and _has_open_bracket(",".join(pieces[:taken])):
                taken += 1
            text, pieces = ",".join(pieces[:taken]).strip(), pieces[taken:]
            texts += [text] if text else []
    if not texts:
        raise InputError(f"Name at least one {role}. {log.name} has: {', '.join(log.channels[:60])}.")
    return texts


def _is_column(log: Log, text: str) -> bool:
    return not log.is_bag and any(text.strip() in stream.columns for stream in log.streams())


def _has_open_bracket(text: str) -> bool:
    return text.count("(") + text.count("[") > text.count(")") + text.count("]")


def _expand(log: Log, text: str) -> list[tuple[Term, bool]]:
    """List the terms that one expression stands for, each with whether a pattern found it."""
    term = parse_term(log, text)
    if not re.search(r"[*?\[]", term.source) or term.source in log:
        log.require(term.source)
        return [(term, False)]
    names = [name for stream in log.streams(term.source) for name in stream.columns if name != stream.clock]
    for pattern in (term.source, term.source.replace("[", "[[]")):  # q[1-3] is a range, but data[*] means brackets
        for spell in (str, loosely):
            if matches := [name for name in names if fnmatchcase(spell(name), spell(pattern))]:
                return [(Term(name, term.steps), True) for name in matches]
    raise InputError(f"{log.name}: {unknown_name('column', term.source, names or log.channels)}")


def _choose(log: Log, texts: list[str], others: list[Term]) -> list[Term]:
    taken = {_identity(log, term) for term in others}
    spellings: dict[str, str] = {}
    chosen = []
    for term, by_pattern in (found for text in texts for found in _expand(log, text)):
        column, steps = _identity(log, term)
        if not (by_pattern and {(column, steps), (column, ())} & taken):
            chosen.append(Term(spellings.setdefault(column, term.source), steps))
    return list(dict.fromkeys(chosen))


def _identity(log: Log, term: Term) -> tuple[str, tuple[Step, ...]]:
    return log.require(term.source)[1], term.steps
