"""The four command-line tools, which the package carries."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ._native import Error

FOLDER = Path(__file__).with_name("bin")


def call(tool: str, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """Raises the tool's message if it refuses, and CalledProcessError if it is killed."""
    done = subprocess.run(
        [FOLDER / tool, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode == 1:
        raise Error(done.stderr.split("error: ", 1)[-1].strip())
    done.check_returncode()
    return done


def main() -> None:
    """The entry point of each tool, which becomes the one it was called as."""
    tool = Path(sys.argv[0]).name
    os.execv(FOLDER / tool, [tool, *sys.argv[1:]])
