import os
import secrets
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from servers import mariadb, postgres  # noqa: F401
from waits import PATIENCE

import rimeid


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("RIMEID_")]:
        monkeypatch.delenv(name)
    # No other test's IDs then hold this one's up.
    monkeypatch.setenv("RIMEID_MACHINE", f"test-{secrets.token_hex(8)}")
    monkeypatch.chdir(tmp_path)
    yield
    rimeid.set_default(None)


@pytest.fixture
def start():
    """Starts Python with these arguments. It is ended with the test, with all its children."""
    started = []

    def start(*arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([sys.executable, "-u", *arguments], start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        try:
            os.killpg(process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        process.wait()


@pytest.fixture
def run(start):
    """Runs a program to its successful end, and gives what it printed."""

    def run(source, *arguments):
        process = start(save(source), *arguments)
        output, _ = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0
        return output

    return run


def save(source, name=None):
    path = Path(name or f"program_{secrets.token_hex(4)}.py")
    path.write_text("import os, sys, rimeid\n" + textwrap.dedent(source))
    return str(path)


def leases(store="store"):
    """For each node id in a directory store, whether it is still held."""
    records = Path(store).glob("*/node-*")
    return {int(record.name.removeprefix("node-")): "released=false" in record.read_text() for record in records}


def drawn():
    """The IDs in every file that the test's processes have written, which must all differ."""
    ids = [int(id) for path in Path().glob("ids-*") for id in path.read_text().split()]
    assert len(set(ids)) == len(ids)
    return ids


# The top of a program whose processes each write down the IDs that they draw.
DRAWING = """
        ids = rimeid.Generator.from_env()

        def draw(count=5000):
            with open(f"ids-{os.getpid()}", "a") as file:
                print(*ids.take(count), file=file)
"""
