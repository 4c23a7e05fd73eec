"""Saving and opening models, whatever their kind."""

from pathlib import Path
from typing import Any

from cerebel.control.controller import Controller
from cerebel.export.fis import read_fis
from cerebel.models.model import Model
from cerebel.network.file import file_text, read_file
from cerebel.support.files import PathLike, write_files


def model_text(model: Any) -> str:
    """Give the text that ``save`` would write."""
    from cerebel.models.convert import as_model  # loading needs no scikit-learn

    if isinstance(model, Controller):
        return file_text("controller", model.to_document())
    return file_text("model", as_model(model).to_document())


def save(model: Any, path: PathLike) -> None:
    """Write a model, a fitted estimator or a controller as JSON. The file appears whole or not at all."""
    write_files({Path(path): model_text(model)})


def load(path: PathLike) -> Any:
    """Open a model file, a controller file or a Sugeno ``.fis`` file. Loading never runs code from the file."""
    if Path(path).suffix.lower() == ".fis":
        return read_fis(path)
    return read_file(path, {"controller": Controller.from_document, "model": Model.from_document})
