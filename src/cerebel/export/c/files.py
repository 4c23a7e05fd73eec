"""Filling the templates of the header and the source."""

import re
from typing import Any

import jinja2

from cerebel.export.c.code import Code, float_literal, template
from cerebel.export.c.subject import Subject
from cerebel.support.errors import InputError

# A header of ours with one of these names would hide the system's.
_SYSTEM_HEADERS = """alloca assert complex ctype endian errno features fenv float inttypes limits locale math memory
    setjmp signal stdarg stdbool stddef stdint stdio stdlib string strings time unistd wchar""".split()  # noqa: SIM905


def usable_name(name: str) -> bool:
    """Whether ``name`` can begin C identifiers and name the files."""
    return bool(re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,63}", name)) and name.lower() not in _SYSTEM_HEADERS


def check_name(name: str) -> None:
    """Refuse a name that is not usable."""
    if not usable_name(name):
        raise InputError(
            f"{name!r} cannot name an export. Use up to 64 ASCII letters, digits and underscores, beginning with a "
            "letter, and not the name of a standard C header."
        )


def comment_text(text: object) -> str:
    """Make any text harmless on one line of a C comment: it cannot end the comment, nest one or form a trigraph."""
    printable = "".join(char if char.isprintable() and char not in "\\$" else " " for char in str(text))
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", printable)


def _fill(file: str, **fields: Any) -> str:
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"comment": comment_text, "literal": float_literal}
    return environment.from_string(template(file)).render(**fields)


def named_file(file: str, name: str, **fields: Any) -> str:
    """Fill one template for the export called ``name``."""
    return _fill(file, name=name, NAME=name.upper(), **fields).replace("$", f"{name}_")


def render(subject: Subject, name: str, code: Code, bodies: dict[str, str], **fields: Any) -> dict[str, str]:
    """Give the header and the source, by file name. ``fields`` are ``paired`` for floats, or fixed ``formats``."""
    fields |= {"subject": subject}
    functions = _fill("functions.c.jinja", bodies=bodies, **fields)
    fields |= {"functions": functions, "definitions": code.definitions(functions)}
    return {
        f"{name}.h": named_file("header.h.jinja", name, **fields),
        f"{name}.c": named_file("source.c.jinja", name, **fields),
    }
