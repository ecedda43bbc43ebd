"""The default generator: opening it, reaching it, and never blocking a loop on it."""

import asyncio
import sys

import pytest
from conftest import leases
from sqlalchemy import select
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped
from waits import PATIENCE

import rimeid
from rimeid.sqlalchemy import id_column


@pytest.fixture
def holder(monkeypatch):
    """A generator that has the default's node id, so that opening the default waits until it is closed."""
    for name, value in {"STORE": "store", "NODE": "1", "WINDOW": "24h"}.items():
        monkeypatch.setenv(f"RIMEID_{name}", value)
    with rimeid.Generator.from_env() as holder:
        yield holder


def test_it_can_be_reached_closed_and_opened_afresh(monkeypatch):
    with pytest.raises(rimeid.SettingError, match="RIMEID_STORE"):
        rimeid.get_default()
    monkeypatch.setenv("RIMEID_STORE", "store")
    assert rimeid.decode(rimeid.next_id()).node == rimeid.get_default().node and rimeid.get_default().health()
    rimeid.get_default().close()
    assert list(leases().values()) == [False]
    with pytest.raises(rimeid.ClosedError):
        rimeid.next_id()
    rimeid.set_default(None)
    assert rimeid.next_id() < rimeid.next_id()


def test_the_loop_runs_while_it_opens_even_for_a_column(holder):
    class Base(DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = id_column()

    async def insert():
        engine = create_async_engine("sqlite+aiosqlite://")
        async with engine.begin() as connection:
            await connection.run_sync(Base.metadata.create_all)
        async with async_sessionmaker(engine)() as session:
            session.add(Order())
            id = await session.scalar(select(Order.id))
        await engine.dispose()
        return id

    async def main():
        inserting = asyncio.create_task(insert())
        while not rimeid._default._openings:
            await asyncio.sleep(0.01)
        for call in [rimeid.next_id_async(), rimeid.get_default_async()]:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(call, 0.05)
        assert not inserting.done()
        holder.close()
        return await asyncio.gather(inserting, rimeid.next_id_async())

    assert [rimeid.decode(id).node for id in asyncio.run(main())] == [1, 1]


def test_signal_handlers_and_threads_share_one_opening(run, holder):
    holder.close()
    run("""
        import signal, threading
        holder, seen = rimeid.Generator.from_env(), []

        def handle(*_):
            holder.close()
            seen.append(rimeid.get_default())

        signal.signal(signal.SIGALRM, handle)
        threads = [threading.Thread(target=lambda: seen.append(rimeid.get_default())) for _ in range(3)]
        for thread in threads:
            thread.start()
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        first = rimeid.get_default()
        for thread in threads:
            thread.join()
        assert seen == [first] * 4 and rimeid.next_id()
    """)


def test_a_child_that_is_forked_while_it_opens_makes_its_own(run, holder):
    run("""
        import threading, time
        threading.Thread(target=rimeid.next_id, daemon=True).start()
        while not rimeid._default._openings:
            time.sleep(0.01)
        if os.fork():
            os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
        os.environ["RIMEID_NODE"] = "2"
        assert rimeid.get_default().node == 2
    """)


def test_no_call_imports_a_module_which_a_fork_could_copy_half_done(run, monkeypatch):
    monkeypatch.setenv("RIMEID_STORE", "store")
    run("""
        import asyncio, pathlib
        before = set(sys.modules)
        ids = rimeid.Generator(store=pathlib.Path("store"), layout=rimeid.Layout("twitter"))
        ids.health(), ids.decode(rimeid.next_id()).time, rimeid.uuid7(), rimeid.ulid(), rimeid.ManualClock().now()
        asyncio.run(ids.take_async(2))
        assert set(sys.modules) == before, set(sys.modules) - before
    """)


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="later versions keep the extension out of a subinterpreter")
@pytest.mark.parametrize("last", ["ids.next_id()", "atexit.register(ids.close)"])
def test_a_generator_that_is_left_in_a_subinterpreter_lets_the_process_end(start, last):
    inside = f"import atexit, rimeid; ids = rimeid.Generator(store='store'); {last}"
    process = start("-c", f"import _xxsubinterpreters as sub; it = sub.create(); sub.run_string(it, {inside!r})")
    assert process.wait(PATIENCE) == 0 and list(leases().values()) == [False]
