"""Names for results, which change when anything that they came from does."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from .. import tools
from .._native import Error, __version__
from .jobs import Settings, files_of


def contents(path: Path, parents: tuple[Path, ...] = ()) -> Iterator[str]:
    if path.is_file():
        with path.open("rb") as stream:
            yield hashlib.file_digest(stream, "sha256").hexdigest()
    elif path.is_dir() and path.resolve() not in parents:
        for entry in sorted(path.iterdir()):
            # The names in a folder decide the order of its files, and which are images.
            yield "/" * len(parents) + entry.name
            yield from contents(entry, (*parents, path.resolve()))


def external_files(model: str) -> list[str]:
    try:
        return tools.call(
            "npu-translate", ["--list-external-data", "--", model]
        ).stdout.splitlines()
    except Error:
        # MLIR has none, and compiling will say what is wrong with any other file.
        return []


def of_inputs(model: str, calib: str) -> list[str]:
    paths = [model, *external_files(model), *([] if calib == "random" else [calib])]
    return [digest for path in paths for digest in contents(Path(path))]


def of_settings(inputs: list[str], settings: Settings) -> str:
    """A file counts by its contents, wherever it is."""
    files = {key: list(contents(path)) for key, path in files_of(settings).items()}
    text = json.dumps([__version__, inputs, {**settings, **files}], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
