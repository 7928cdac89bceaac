"""A lit format that runs the examples of the README and of each page in docs/.

A page runs from top to bottom in a folder of its own, which starts with the demo's model and data.

    ```console            Each `$ command` runs. Output shown under it must match, where `...` is
                          anything. It must exit with 1 if that output has `error:`, else with 0.
    ```python             Runs, after the page's earlier Python blocks.
    ```yaml file=a.yaml   In any language, writes that file.
"""

import doctest
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats
import lit.Test

BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


class PageError(Exception):
    pass


def blocks(page):
    found = BLOCK.findall(page.read_text())
    return [block for block in found if block[0] in ("console", "python") or block[1]]


def check(command, expected, folder, environment):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    # A line of `...` may stand for no lines at all.
    wanted = re.sub(r"\s*^\s*\.\.\.$\s*", "...", expected, flags=re.MULTILINE)
    matches = not wanted.strip() or doctest.OutputChecker().check_output(wanted, done.stdout, flags)
    if done.returncode != int("error:" in expected) or not matches:
        raise PageError(
            f"$ {command}\nexpected:\n{expected}\ngot, with status {done.returncode}:\n{done.stdout}"
        )


def run_page(page, folder, config):
    root = Path(config.source_dir)
    environment = dict(config.environment)
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name in ("examples", "targets", "test"):
        (folder / name).symlink_to(root / name)
    check("python examples/fashion/prepare.py .", "", folder, environment)
    script = ""
    for language, name, text in blocks(page):
        if name:
            (folder / name).write_text(text)
        elif language == "python":
            script += text
        else:
            for command, expected in COMMAND.findall(text):
                check(command, expected, folder, environment)
    if script:
        (folder / "page.py").write_text(script)
        check("python page.py", "", folder, environment)


class Pages(lit.formats.TestFormat):
    def getTestsInDirectory(self, suite, path, _lit_config, config):  # noqa: N802 (lit's name)
        root = Path(config.source_dir)
        for page in sorted([*root.glob("README.md"), *root.glob("docs/**/*.md")]):
            if blocks(page):
                yield lit.Test.Test(suite, (*path, *page.relative_to(root).parts), config)

    def execute(self, test, _lit_config):
        page = Path(test.config.source_dir, *test.path_in_suite[1:])
        needs_package = re.search("import shiftnpu|npu-sweep", str(blocks(page)))
        if needs_package and "shiftnpu" not in test.config.available_features:
            return lit.Test.UNSUPPORTED, "the Python package is not built"
        try:
            run_page(page, Path(test.getExecPath()), test.config)
        except PageError as error:
            return lit.Test.FAIL, str(error)
        return lit.Test.PASS, ""
