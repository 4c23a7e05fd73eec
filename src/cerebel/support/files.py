"""Writing files so that a failure damages nothing."""

import os
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from cerebel.support.errors import InputError

PathLike = str | os.PathLike[str]


def check_writable(targets: Iterable[PathLike], sources: Iterable[PathLike] = ()) -> None:
    """Refuse, before any long work, targets that cannot be written or that are among the ``sources`` being read."""
    read = [Path(source) for source in sources if Path(source).exists()]
    for target in map(Path, targets):
        if target.is_dir():
            raise InputError(f"Cannot write {target}: it is a folder.")
        if target.exists() and any(target.samefile(source) for source in read):
            raise InputError(f"Writing {target} would replace an input file. Choose another output.")
        folder = next(parent for parent in target.absolute().parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"Cannot write {target}: {folder} is a file, not a folder.")
        if not os.access(folder, os.W_OK):
            raise InputError(f"Cannot write {target}: no permission for {folder}.")


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file in full beside its target, and only then move them all into place. Text is UTF-8."""
    check_writable(contents)
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[target] = target.with_name(f".{uuid.uuid4().hex}.part")
            with drafts[target].open("xb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                drafts[target].chmod(target.stat().st_mode)
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
