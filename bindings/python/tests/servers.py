"""Fixtures that start real servers, each in a folder of its own. Their tests are marked `server`."""

import getpass
import glob
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager

import pytest
from waits import PATIENCE, wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def succeeds(*command):
    return subprocess.run(command, capture_output=True, timeout=PATIENCE).returncode == 0


@contextmanager
def serving(command, ready, stop=subprocess.Popen.kill, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as server:
        try:
            wait_until(lambda: server.poll() is not None or succeeds(*ready))
            assert server.poll() is None
            yield server
        finally:
            stop(server)


@pytest.fixture(scope="session")
def postgres():
    """Its port. The user `postgres` needs no password."""
    programs, port = max(glob.glob("/usr/lib/postgresql/*/bin")), str(free_port())
    # It refuses to run as root.
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, **user)
        options = {"cwd": folder, **user}
        subprocess.run([f"{programs}/initdb", "-NU", "postgres", "-A", "trust", "data"], check=True, **options)
        command = [f"{programs}/postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder]
        ready = [f"{programs}/pg_isready", "-h", "127.0.0.1", "-p", port]
        with serving(command, ready, lambda server: server.send_signal(3), **options):
            yield int(port)


@pytest.fixture(scope="session")
def mariadb():
    """Its socket. The user `root` needs no password."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        subprocess.run(["mariadb-install-db", *options, "--auth-root-authentication-method=normal"], check=True)
        address = f"--socket={folder}/socket"
        command = ["/usr/sbin/mariadbd", *options, address, "--skip-networking"]
        with serving(command, ["mariadb-admin", "--no-defaults", address, "-uroot", "ping"]):
            yield f"{folder}/socket"
