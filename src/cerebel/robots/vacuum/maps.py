"""Reading a floor plan in the format of ROS's map server: a YAML file that names an image."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from cerebel.robots.vacuum.rooms import Room
from cerebel.support.arrays import Bools
from cerebel.support.errors import InputError, choose, import_extra
from cerebel.support.files import PathLike

MOST_CELLS = 10_000_000
_COARSEST_CELL = 0.06  # metres; larger pixels are divided, so that the robot stays several cells wide
_UNKNOWN_GREY = 205


def read_map(path: PathLike) -> Room:
    """Read a map, in the map's own frame. Whatever is not known to be free is an obstacle."""
    path = Path(path)
    fields = _fields(path)
    resolution = _numbers(path, "resolution", fields.get("resolution"), 1)[0]
    if resolution <= 0:
        raise InputError(f"{path}: resolution is the side of a pixel in metres, so it cannot be {resolution:g}.")
    x, y, yaw = _numbers(path, "origin", fields.get("origin", [0, 0, 0]), 3)
    free = _free_pixels(path, fields)[::-1]
    if not free.any():
        raise InputError(f"{path}: no pixel of the image is free. Check negate and free_thresh.")

    (rows, columns), parts = ndimage.find_objects(free.astype(np.uint8))[0], np.ceil(resolution / _COARSEST_CELL)
    free = free[rows, columns]
    turned = np.abs([[np.cos(yaw), np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]]) @ free.shape
    if np.prod(np.sqrt(turned)) * parts > np.sqrt(MOST_CELLS):
        width, height = (side * resolution for side in free.shape[::-1])
        raise InputError(
            f"{path}: its free space is {width:.3g} by {height:.3g} m, which needs more than {MOST_CELLS:,} cells. "
            "Crop the image, or check that resolution is in metres."
        )
    free, cell = free.repeat(int(parts), axis=0).repeat(int(parts), axis=1), resolution / parts
    free = np.pad(ndimage.rotate(free, -np.degrees(yaw), order=0, mode="grid-constant"), 1)
    middle = complex(columns.start + columns.stop, rows.start + rows.stop) * resolution / 2
    corner = complex(x, y) + middle * np.exp(1j * yaw) - complex(free.shape[1] - 1, free.shape[0] - 1) * cell / 2
    return Room(free, cell, (corner.real, corner.imag))


def _fields(path: Path) -> dict[str, Any]:
    yaml = import_extra("yaml", "maps")
    advice = "Give the YAML file that names the map's image and its resolution."
    try:
        fields = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}. {advice}") from None
    if not isinstance(fields, dict) or not isinstance(fields.get("image"), str):
        raise InputError(f"{path} has no image field. {advice}")
    return fields


def _numbers(path: Path, name: str, value: Any, count: int) -> list[float]:
    """Text counts too, because YAML reads 5e-2 as text."""
    try:
        numbers = [float(item) for item in (value if isinstance(value, list) else [value])]
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if len(numbers) != count or not np.isfinite(numbers).all():
        wanted = "a number" if count == 1 else f"a list of {count} numbers"
        raise InputError(f"{path}: {name} must be {wanted}, but it is {'missing' if value is None else repr(value)}.")
    return numbers


def _free_pixels(path: Path, fields: dict[str, Any]) -> Bools:
    """Which pixels are free, top row first."""
    negate = _numbers(path, "negate", fields.get("negate", 0), 1)[0]
    threshold = _numbers(path, "free_thresh", fields.get("free_thresh", 0.196), 1)[0]
    if not 0 <= threshold <= 1:
        raise InputError(f"{path}: free_thresh runs from 0 to 1, so it cannot be {threshold:g}.")
    mode = str(fields.get("mode", "trinary")).lower()
    raw = choose("map mode", mode, {"trinary": False, "scale": False, "raw": True})
    grey, opaque = _shades(path, path.parent / fields["image"])
    free = (grey / 100 if raw else grey / 255 if negate else 1 - grey / 255) < threshold
    # ROS 2 saves unknown space in this grey, beside a free_thresh of 0.25 that would read it as free.
    return np.asarray(free & opaque & ((grey != _UNKNOWN_GREY) | (mode != "trinary")))


def _shades(path: Path, image_path: Path) -> tuple[np.ndarray, Bools]:
    """Each pixel's grey, from 0 to 255, and whether it is opaque."""
    images = import_extra("PIL.Image", "maps")
    try:
        with images.open(image_path) as image:
            if image.mode.startswith("I"):  # 16 bits, which a conversion would clip
                return np.asarray(image, np.float32) / 257, np.ones(image.size[::-1], dtype=bool)
            pixels = np.asarray(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, images.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} names the image {image_path}, which cannot be read: {reason}.") from None
    return pixels[..., :3].mean(axis=2, dtype=np.float32), pixels[..., 3] == 255
