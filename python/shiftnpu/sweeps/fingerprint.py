"""Names for results, which change when anything that they came from does."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .._native import __version__

#: How ONNX records the file of a tensor's external data: this key, then the length of its name.
EXTERNAL_DATA = re.compile(rb"\n\x08location\x12([\x01-\x7f])")


def contents(path: Path) -> Iterator[str]:
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as stream:
                yield hashlib.file_digest(stream, "sha256").hexdigest()


def of_inputs(model: str, calib: str) -> list[str]:
    data = Path(model).read_bytes()
    external = {data[at.end() : at.end() + at[1][0]] for at in EXTERNAL_DATA.finditer(data)}
    paths = [Path(model).parent / name.decode(errors="replace") for name in sorted(external)]
    return [digest for path in (Path(model), Path(calib), *paths) for digest in contents(path)]


def of_settings(inputs: list[str], settings: Mapping[str, Any]) -> str:
    files = [list(contents(Path(settings[key]))) for key in ("target", "table") if key in settings]
    text = json.dumps([__version__, inputs, files, settings], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
