"""A generator made at import time, under real gunicorn, uvicorn and Celery."""

import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import DRAWING, drawn, leases, save
from waits import PATIENCE, wait_until

APPLICATION = f"""{DRAWING}
        def application(environ, start_response):
            draw(500)
            start_response("200 OK", [])
            return []
"""


def is_listening():
    with socket.socket(socket.AF_UNIX) as connection:
        return connection.connect_ex("socket") == 0


def request(_):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(PATIENCE)
        connection.connect("socket")
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert b"200 OK" in connection.makefile("rb").read()


@pytest.mark.parametrize("options", [[], ["--preload"]])
@pytest.mark.parametrize("source", ["store", "node"])
def test_gunicorn_recycles_its_workers(start, monkeypatch, tmp_path, source, options):
    # With few slots in a tick, workers that did not share their node id's state would repeat each other.
    shared = {"NODE": "7", "LAYOUT": "time:41,node:10,sequence:4"}
    settings = {"STORE": "store", "WINDOW": "1h", "WITHIN": "0..4"} if source == "store" else shared
    for name, value in settings.items():
        monkeypatch.setenv(f"RIMEID_{name}", value)
    monkeypatch.setenv("HOME", str(tmp_path))
    save(APPLICATION, "service.py")
    start("-m", "gunicorn", "-b", "unix:socket", "-w", "3", "--max-requests", "4", *options, "service")
    wait_until(Path("socket").exists)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(request, range(36)))
    assert len(drawn()) == 36 * 500 and len(list(Path().glob("ids-*"))) >= 9


def test_celery_recycles_its_workers(start, run, monkeypatch):
    for name, value in {"STORE": "store", "WINDOW": "1h", "WITHIN": "0..4"}.items():
        monkeypatch.setenv(f"RIMEID_{name}", value)
    Path("queue").mkdir()
    tasks = f"""{DRAWING}
        from celery import Celery
        app = Celery("tasks", broker="filesystem://")
        app.conf.broker_transport_options = dict(data_folder_in="queue", data_folder_out="queue", polling_interval=0.05)

        @app.task
        def work(number):
            draw()
            open(f"done-{{number}}", "w").close()
    """
    save(tasks, "tasks.py")
    run("import tasks\nfor number in range(8): tasks.work.delay(number)")
    worker = start("-m", "celery", "-A", "tasks", "worker", "--concurrency", "2", "--max-tasks-per-child", "1")
    wait_until(lambda: len(list(Path().glob("done-*"))) == 8)
    worker.terminate()
    worker.wait(PATIENCE)
    assert len(drawn()) == 40_000 and not any(leases().values())


@pytest.mark.parametrize("options", [[], ["--workers", "2"]])
def test_a_graceful_stop_of_uvicorn_gives_the_lease_back(start, monkeypatch, options):
    monkeypatch.setenv("RIMEID_STORE", "store")
    monkeypatch.setenv("RIMEID_WINDOW", "1h")
    service = """
        async def app(scope, receive, send):
            await rimeid.next_id_async()
            await send({"type": "http.response.start", "status": 200})
            await send({"type": "http.response.body"})
    """
    save(service, "service.py")
    server = start("-m", "uvicorn", "--uds", "socket", "--lifespan", "off", *options, "service:app")
    wait_until(is_listening)
    request(None)
    server.terminate()
    server.wait(PATIENCE)
    assert list(leases().values()) == [False]


def test_a_raised_signal_that_the_process_outlives_leaves_the_lease(run):
    run("""
        import signal
        ids = rimeid.Generator(store="store")
        signal.raise_signal(signal.SIGWINCH)
        signal.signal(signal.SIGTERM, lambda *_: None)
        signal.raise_signal(signal.SIGTERM)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
        signal.raise_signal(signal.SIGHUP)
        assert ids.next_id()
    """)
