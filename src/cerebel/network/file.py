"""The model file: versioned JSON that holds only data. docs/file-format.md describes it."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from cerebel.network.channel import Channel
from cerebel.network.layers import ARRAY_NAMES, Layer
from cerebel.network.network import Network
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError, choose
from cerebel.support.files import PathLike

T = TypeVar("T")
Document = dict[str, Any]
FORMAT, VERSION = "cerebel", 1
_LARGEST_FILE = 200_000_000
_MOST_SLOTS = 1_000_000


def file_text(kind: str, document: Document) -> str:
    """Give the text of a file, with one line for each field and each layer."""
    return _layout({"format": FORMAT, "version": VERSION, "kind": kind, **document}) + "\n"


def _layout(value: Any, indent: str = "") -> str:
    inside = indent + " "
    if isinstance(value, dict) and ("format" in value or "layers" in value):
        lines = [f"{inside}{json.dumps(key)}: {_layout(item, inside)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inside + json.dumps(item, allow_nan=False) for item in value) + f"\n{indent}]"
    return json.dumps(value, allow_nan=False)


def read_file(path: PathLike, builders: Mapping[str, Callable[[Document], T]]) -> T:
    """Open a file, and pass its fields to the builder for its kind."""
    if Path(path).stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path} is not a model file: those are at most {_LARGEST_FILE // 10**6} MB.")
    try:
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError(f'it does not say "format": "{FORMAT}"')
        version = typed(document, "version", int)
        if version < 1:
            raise ValueError(f"there is no format version {version}")
        if version <= VERSION:
            return choose("kind of file", typed(document, "kind", str), builders)(document)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"{path} is damaged, or is not a cerebel model file: {cause}.") from error
    raise InputError(
        f"{path} comes from a newer cerebel: its format is version {version}, and this one reads up to {VERSION}. "
        "Upgrade cerebel to open it."
    )


def typed(document: Document, key: str, *kinds: type) -> Any:
    """Take a field that must have one of these exact types."""
    value = document[key]
    if type(value) not in kinds or (isinstance(value, float) and not np.isfinite(value)):
        raise TypeError(f"{key!r} cannot be {value!r:.40}")
    return value


def read_channels(document: Document, key: str) -> tuple[Channel, ...]:
    """Read a list of channels, as written by ``dataclasses.asdict``."""
    return tuple(
        Channel(
            typed(c, "name", str), typed(c, "unit", str), *(float(typed(c, k, int, float)) for k in ("low", "high"))
        )
        for c in typed(document, key, list)
    )


def network_document(network: Network) -> Document:
    """Describe a network in JSON's types. Python prints each float so that it reads back exactly."""
    layers = [
        {"kind": layer.kind, "op": layer.op, "name": layer.name, "learned": layer.learned}
        | {"inputs": layer.inputs.tolist()}
        | {key: array.tolist() for key, array in layer.arrays.items()}
        for layer in network.layers
    ]
    return {
        "n_inputs": network.n_inputs,
        "layers": layers,
        "outputs": network.outputs.tolist(),
        "next_state": network.next_state.tolist(),
        "initialiser": network.initialiser and network_document(network.initialiser),
    }


def read_network(document: Document) -> Network:
    """Rebuild a network, checking every shape and slot."""
    n_inputs, start = typed(document, "n_inputs", int), typed(document, "initialiser", dict, type(None))
    if n_inputs > _MOST_SLOTS:
        raise ValueError(f"a network has at most {_MOST_SLOTS} inputs")
    layers = tuple(_read_layer(layer) for layer in typed(document, "layers", list))
    initialiser = None if start is None else read_network(start)
    return Network(n_inputs, layers, _slots(document, "outputs"), _slots(document, "next_state"), initialiser)


def _read_layer(document: Document) -> Layer:
    kind, op, name = (typed(document, key, str) for key in ("kind", "op", "name"))
    arrays = {key: _numbers(document, key) for key in choose("layer kind", kind, ARRAY_NAMES)}
    return Layer(kind, _slots(document, "inputs"), arrays, op, name, typed(document, "learned", bool))


def _numbers(document: Document, key: str) -> Floats:
    array = np.array(typed(document, key, list))
    if array.dtype.kind not in "if":
        raise TypeError(f"{key!r} must hold only numbers")
    return array.astype(np.float64)


def _slots(document: Document, key: str) -> Ints:
    if any(type(slot) is not int for slot in typed(document, key, list)):
        raise TypeError(f"{key!r} must hold only whole numbers")
    return np.array(document[key], dtype=np.int64)
