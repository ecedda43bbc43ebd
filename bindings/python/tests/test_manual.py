"""The examples in docs/python.md and the README."""

import fcntl
import os
import re
import signal
from pathlib import Path

from conftest import leases, save

import rimeid


def examples(page):
    return re.findall(r"```python\n(.*?)```", (Path(__file__).parents[3] / page).read_text(), re.DOTALL)


*EXAMPLES, SERVERLESS = examples("docs/python.md")


def test_the_readmes_example_prints_an_id_and_its_time(run, monkeypatch):
    monkeypatch.setenv("RIMEID_STORE", "store")
    id, *time, ready = run(*examples("README.md")).split()
    assert [rimeid.decode(int(id)).node] == list(leases())
    assert (" ".join(time), ready) == (str(rimeid.decode(int(id)).time), "True")


def test_the_examples_run(run):
    source = "".join(EXAMPLES).replace("postgres://app@db/orders", "store")
    output = run("import pytest; sys.exit(pytest.main(['-s', sys.argv[1]]))", save(source))
    assert "WHERE id >= " in output and "1 passed" in output


def test_the_frameworks_examples_run(run):
    django, sqlmodel = examples("docs/frameworks.md")
    Path("shop").mkdir()
    save(django, "shop/models.py")
    set_up = "import django.conf; django.conf.settings.configure(INSTALLED_APPS=['shop']); django.setup()\n"
    assert run(f"{set_up}{sqlmodel}import shop.models; print(shop.models.Order.id.field.primary_key)") == "True\n"


def test_the_serverless_function_takes_another_node_id_after_a_freeze_and_a_restore(start, monkeypatch):
    monkeypatch.setenv("RIMEID_STORE", "store")
    monkeypatch.setenv("RIMEID_WINDOW", "2s")
    monkeypatch.setenv("RIMEID_GRACE", "0s")
    platform = """
from snapshot_restore_py import get_after_restore
for event in sys.stdin:
    for hook, *_ in get_after_restore() if event == "restore\\n" else []:
        hook()
    print(handler(event, None)["id"])
"""
    function = start(save(SERVERLESS + platform))

    def node_of(event):
        print(event, file=function.stdin, flush=True)
        return rimeid.decode(function.stdout.readline().strip()).node

    first = node_of("invoke")
    # It must not freeze in the middle of a renewal, with the directory's lock on its record.
    with next(Path("store").glob(f"*/.node-{first}.lock")).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        function.send_signal(signal.SIGSTOP)
        os.waitpid(function.pid, os.WUNTRACED)
    with rimeid.Generator(store="store", node=first):
        function.send_signal(signal.SIGCONT)
        assert len({first, node_of("invoke"), node_of("restore")}) == 3
