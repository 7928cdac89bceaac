"""The command-line tools, which the package carries."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ._native import Error

FOLDER = Path(__file__).with_name("bin")


def messages(kind: str, stderr: str) -> list[str]:
    """The errors or the warnings that a tool printed. A model's names may hold those words too."""
    _, *parts = re.split(r"^(error|warning): ", stderr, flags=re.MULTILINE)
    return [text.strip() for own, text in zip(parts[::2], parts[1::2], strict=True) if own == kind]


def call(tool: str, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """Raises the tool's message if it refuses, and CalledProcessError if it is killed."""
    done = subprocess.run(
        [FOLDER / tool, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="surrogateescape",
        check=False,
    )
    if done.returncode == 1:
        raise Error("\n".join(messages("error", done.stderr)) or done.stderr.strip())
    done.check_returncode()
    return done


def main() -> None:
    """The entry point of each tool, which becomes the one it was called as."""
    tool = Path(sys.argv[0]).name
    os.execv(FOLDER / tool, [tool, *sys.argv[1:]])
