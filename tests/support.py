"""What the tests share: running the real command, and finding files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "data"
IMPORTS = DATA / "imports.txt"
ROUNDING = DATA / "rounding.txt"
ROUNDING_RANKS = (DATA / "rounding.ranks").read_text()
WORDS, ADD = ROOT / "tests/scripts/words.py", ROOT / "tests/scripts/add.py"
TEXT = "\ufeffthe cat\r\nthe 北京\rZebra a\x01 a é\n\nthe end"
# An interpreter without our libraries, so that they have to be shipped.
BARE_PYTHON = os.path.realpath(sys.executable)
COMMAND = [sys.executable, "-m", "kiterank"]
# For a JVM that ends before it could gain by good code.
SHORT_LIVED = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmn200m -Xverify:none"


def environment(extra=None):
    return {**os.environ, "PYTHONPATH": str(ROOT), **(extra or {})}


def kiterank(*words, status=0, env=None, **more):
    """Run the command as a user would, and check its exit status. Its output comes back as text."""
    done = subprocess.run(
        [*COMMAND, *map(str, words)], env=environment(env), capture_output=True, encoding="utf-8", **more
    )
    assert done.returncode == status, f"exit {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done


def started(*words, after, env=None):
    """A run in the background, once it has said `after`."""
    run = subprocess.Popen(
        [*COMMAND, *map(str, words)],
        env=environment(env),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert any(after in line for line in run.stderr)
    return run


def need(present, what):
    """Skip a test for want of something, except in CI, where nothing may be missing."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def need_java():
    need(shutil.which("java") and shutil.which("mvn"), "a JDK and Maven")


def shared(name):
    """A file of the public data that is kept beside the checkout."""
    path = ROOT.parent / "shared" / name
    need(path.exists(), f"../shared/{name}")
    return path


def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(program, "Chromium")
    return program
