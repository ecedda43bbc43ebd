"""Calls that must wait. Each wait here is for hours, so a test that ends has shown that it can be left."""

import asyncio

import pytest

import rimeid


@pytest.mark.parametrize(
    ("first", "call"),
    [
        ("", "full.next_id()"),
        ("", "full.take(5)"),
        ("", "rimeid.Generator(**only_one)"),
        ("if os.fork(): sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))", "held.next_id()"),
    ],
)
def test_a_wait_frees_the_gil_and_can_be_interrupted(run, first, call):
    output = run(f"""
        import signal, threading
        full = rimeid.Generator(store="slow", layout="time:20,node:4,sequence:1", tick="10000h")
        full.take(2)
        only_one = dict(store="store", node=1, window="24h")
        held = rimeid.Generator(**only_one)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        {first}
        try:
            # That thread can send Ctrl-C only while the GIL is free.
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            {call}
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert output == "interrupted\n"


def test_the_loop_runs_while_a_call_waits_and_a_cancelled_call_leaves_no_thread():
    async def main():
        ids = rimeid.Generator(store="store", layout="time:20,node:4,sequence:1", tick="10000h")
        assert await ids.next_id_async() < await ids.next_id_async()
        for call in [ids.next_id_async(), ids.take_async(3)]:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(call, 0.1)

    # It joins the threads of its executor, so it would not return if one were still waiting.
    asyncio.run(main())


def test_tasks_share_a_generator():
    async def main():
        with rimeid.Generator(node=1, layout="time:41,node:10,sequence:6") as ids:
            batches = await asyncio.gather(*(ids.take_async(2000) for _ in range(4)))
        with pytest.raises(rimeid.ClosedError):
            await ids.next_id_async()
        return batches

    batches = asyncio.run(main())
    assert all(batch == sorted(batch) for batch in batches)
    assert len({id for batch in batches for id in batch}) == 8000


def test_a_forked_child_takes_its_lease_off_the_loop(run):
    run("""
        import asyncio
        ids = rimeid.Generator(store="store")
        parents_node = ids.node
        if os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
        assert ids.decode(asyncio.run(ids.next_id_async())).node != parents_node
    """)
