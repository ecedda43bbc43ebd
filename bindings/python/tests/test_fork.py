"""Children of fork and of multiprocessing, and how their processes end."""

import pytest
from conftest import DRAWING, drawn, leases

import rimeid


@pytest.fixture
def store(monkeypatch):
    monkeypatch.setenv("RIMEID_STORE", "store")
    monkeypatch.setenv("RIMEID_WINDOW", "1h")


@pytest.fixture(params=["store", "node"])
def either(request, monkeypatch):
    if request.param == "store":
        request.getfixturevalue("store")
    else:
        monkeypatch.setenv("RIMEID_NODE", "7")


FORKING = (
    DRAWING
    + """
        def in_a_child(work):
            if child := os.fork():
                return child
            status = 1
            try:
                work()
                status = 0
            finally:
                os._exit(status)

        def join(*children):
            assert all(os.waitpid(child, 0)[1] == 0 for child in children)
"""
)


def test_children_and_grandchildren_of_a_busy_parent_repeat_nothing(run, either):
    run(f"""{FORKING}
        import threading

        def keep_busy():
            while not done:
                ids.next_id(), ids.health(), rimeid.uuid7(), rimeid.Generator.from_env().close()

        def with_children():
            # The first is forked while this process takes its lease, and the second once it has that.
            thread = threading.Thread(target=draw)
            thread.start()
            first = in_a_child(draw)
            thread.join()
            join(first, in_a_child(draw))

        done = False
        threading.Thread(target=keep_busy, daemon=True).start()
        children = [in_a_child(with_children) for _ in range(6)]
        draw()
        done = True
        join(*children)
    """)
    assert len(drawn()) == 5000 * (1 + 6 * 3)


def test_children_outlive_their_parent(run, either):
    run(f"""{FORKING}
        import time
        parent = os.getpid()

        def when_orphaned():
            while os.getppid() == parent:
                time.sleep(0.01)
            draw()

        draw()
        in_a_child(when_orphaned), in_a_child(when_orphaned)
    """)
    assert len(drawn()) == 15_000 and not any(leases().values())


def test_the_threads_of_a_child_take_one_lease_from_the_same_store(run, store):
    run(f"""{FORKING}
        from concurrent.futures import ThreadPoolExecutor

        def elsewhere():
            os.mkdir("elsewhere")
            os.chdir("elsewhere")
            with ThreadPoolExecutor(8) as pool:
                assert set(pool.map(lambda _: ids.decode(ids.next_id()).node, range(8))) == {{ids.node}}

        join(in_a_child(elsewhere))
    """)
    assert list(leases().values()) == [False, False]


def test_a_child_leaves_its_parents_lease_alone(run, store):
    run(f"""{FORKING}
        from pathlib import Path
        record = next(Path("store").glob("*/node-*"))
        before = record.read_text()
        join(*(in_a_child(work) for work in [ids.close, draw, lambda: None, lambda: ids.health().ready or 1 / 0]))
        if not os.fork():
            sys.exit()
        os.wait()
        assert record.read_text() == before and ids.health()
    """)


def test_a_child_that_gets_no_lease_says_why_and_tries_again(run, store):
    run(f"""{FORKING}
        import time

        def without_a_store():
            os.rename("store", "away")
            open("store", "w").close()
            health = ids.health()
            assert not health and isinstance(health.problem, rimeid.StoreError), health
            os.remove("store")
            os.rename("away", "store")
            while not ids.health():
                time.sleep(0.01)
            assert ids.node != parents_node

        parents_node = ids.node
        join(in_a_child(without_a_store))
    """)


def test_uuids_and_ulids_differ_across_fork(run):
    lines = run("""
        rimeid.uuid7()
        os.fork(), os.fork()
        for _ in range(500):
            os.write(1, f"{rimeid.uuid7().int % 2**56}\\n{rimeid.ulid()[-12:]}\\n".encode())
    """).split()
    assert len(set(lines)) == len(lines) == 4000


POOL = f"""{DRAWING}
        if __name__ == "__main__":
            import multiprocessing
            pool = multiprocessing.get_context(sys.argv[1]).Pool(2, maxtasksperchild=1)
            pool.map(draw, [5000] * 8, chunksize=1)
            pool.close()
            pool.join()
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_recycled_workers_of_a_pool_do_not_use_up_the_node_ids(run, store, monkeypatch, method):
    monkeypatch.setenv("RIMEID_WITHIN", "0..5")
    run(POOL, method)
    assert len(drawn()) == 40_000 and not any(leases().values())


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_workers_of_a_pool_share_a_node_id(run, monkeypatch, method):
    monkeypatch.setenv("RIMEID_NODE", "7")
    monkeypatch.setenv("RIMEID_LAYOUT", "time:41,node:10,sequence:6")
    run(POOL, method)
    assert len(drawn()) == 40_000


def test_a_restart_within_a_tick_repeats_nothing(run):
    program = "print(rimeid.Generator(node=7, layout='time:30,node:4,sequence:4', tick='1h').next_id()); os._exit(0)"
    assert len({run(program) for _ in range(4)}) == 4


@pytest.mark.parametrize("ending", ["", "sys.exit(0)", "os._exit(0)", "raise SystemExit"])
def test_the_lease_is_given_back_though_a_thread_holds_on_to_the_generator(run, ending):
    run(f"""
        import threading
        ids = rimeid.Generator(store="store", window="1h")
        threading.Thread(target=lambda ids: threading.Event().wait(), args=[ids], daemon=True).start()
        {ending}
    """)
    assert list(leases().values()) == [False]


def test_a_child_that_is_still_waiting_for_its_lease_can_exit(run):
    run("""
        import time
        ids = rimeid.Generator(store="store", node=1, window="24h")
        if os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
        try:
            sys.exit(ids.try_next_id())
        except rimeid.WouldWaitError:
            time.sleep(0.2)
    """)


def test_any_handler_of_exit_still_gets_ids(run):
    output = run("""
        import atexit
        atexit.register(lambda: print(ids.next_id()))
        ids = rimeid.Generator(store="store")
    """)
    assert leases() == {rimeid.decode(output.strip()).node: False}


def test_os_exit_keeps_its_status_and_can_be_sent_to_another_process(run):
    run("""
        import multiprocessing
        if __name__ == "__main__":
            ids = rimeid.Generator(store="store")
            for method in ["fork", "spawn"]:
                child = multiprocessing.get_context(method).Process(target=os._exit, args=[3])
                child.start()
                child.join()
                assert child.exitcode == 3
    """)
