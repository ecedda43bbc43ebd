"""Problems reach the logger `rimeid` without a call."""

import logging
import os
import subprocess
import sys
from pathlib import Path

from conftest import save
from waits import PATIENCE, wait_until

import rimeid


def test_an_outage_and_its_end_are_logged(caplog):
    def logged(event):
        records = [record for record in caplog.records if getattr(record, "rimeid_generator", "") == "logged"]
        return [record for record in records if record.rimeid_event == event]

    caplog.set_level(logging.INFO, "rimeid")
    with rimeid.Generator(store="store", namespace="logged", window="1s"):
        wait_until(lambda: logged("started"))
        os.rename("store", "away"), open("store", "w").close()
        wait_until(lambda: logged("renewal_failed") and logged("problem"))
        os.remove("store"), os.rename("away", "store")
        wait_until(lambda: logged("problem_over"))
    record = logged("renewal_failed")[0]
    assert (record.name, record.levelname) == ("rimeid", "WARNING") and record.rimeid_error.startswith("store_")
    assert "generator=logged" in record.getMessage()


def test_a_forked_worker_reports_to_stderr_with_no_set_up():
    worker = """
        import logging
        ids = rimeid.Generator(store="store", window="1s")
        if os.fork():
            # Whatever appears is then the child's.
            logging.disable()
            print(flush=True)
            sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
        print(ids.next_id(), flush=True)
        input()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": open("errors", "w"), "text": True}
    with subprocess.Popen([sys.executable, save(worker)], **pipes) as process:
        process.stdout.readline(), process.stdout.readline()
        os.rename("store", "away"), open("store", "w").close()
        wait_until(lambda: "event=renewal_failed" in Path("errors").read_text())
        process.communicate("\n", PATIENCE)
    assert process.returncode == 0


def test_a_stuck_handler_holds_up_neither_the_lease_nor_a_fork_nor_the_exit(run):
    run("""
        import logging, threading, time
        is_stuck = threading.Event()
        logger = logging.getLogger("rimeid")
        logger.setLevel(logging.INFO)
        logger.addFilter(lambda record: is_stuck.set() or threading.Event().wait())
        ids = rimeid.Generator(store="store", window="1s")
        is_stuck.wait()
        first = ids.decode(ids.next_id()).unix_ms
        while ids.decode(ids.next_id()).unix_ms < first + 1500:
            time.sleep(0.05)
        if os.fork():
            assert os.wait()[1] == 0
    """)
