"""Names for results, which change when anything that they came from does."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .._native import __version__

#: How ONNX records the file of a tensor's external data: this key, then the length of its name as
#: a varint, of which a path needs two bytes at most.
EXTERNAL_DATA = re.compile(rb"\n\x08location\x12([\x80-\xff]?[\x01-\x7f])")


def contents(path: Path) -> Iterator[str]:
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as stream:
                yield hashlib.file_digest(stream, "sha256").hexdigest()
            if file != path:
                # The names of a folder's files decide their order, and which are images.
                yield file.name


def external_files(model: Path) -> Iterator[Path]:
    data = model.read_bytes()
    for match in EXTERNAL_DATA.finditer(data):
        length = sum((byte & 0x7F) << 7 * n for n, byte in enumerate(match[1]))
        yield model.parent / os.fsdecode(data[match.end() : match.end() + length])


def of_inputs(model: str, calib: str) -> list[str]:
    paths = [Path(model), Path(calib), *sorted(set(external_files(Path(model))))]
    return [digest for path in paths for digest in contents(path)]


def of_settings(inputs: list[str], settings: Mapping[str, Any]) -> str:
    files = [
        list(contents(Path(settings[key]))) for key in ("target", "table") if settings.get(key)
    ]
    text = json.dumps([__version__, inputs, files, settings], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
