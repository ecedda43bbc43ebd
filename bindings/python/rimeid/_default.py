"""The process's default generator, for code that is handed none.

There is no lock here, since a signal handler may call in while its own thread is opening the generator. All callers
wait for one `_Opening`, which runs on a thread of its own.
"""

import os

from ._native import Generator, _Opening

# How often a coroutine looks whether the generator is open, in seconds.
_POLL = 0.005

_default: Generator | None = None
# At most one entry. It is a dict for the sake of `setdefault`, which is atomic.
_openings: dict[None, _Opening] = {}


def set_default(generator: Generator | None) -> None:
    """Make `generator` the one behind `rimeid.next_id`, and so behind the Django and SQLAlchemy columns.

    After None, the next call makes one from the environment.
    """
    global _default
    if not isinstance(generator, Generator | None):
        raise TypeError("give a rimeid.Generator, or None")
    _default = generator


def get_default() -> Generator:
    """The default generator. Unless one was set, the first call makes it from the environment."""
    if generator := _default:
        return generator
    opening = _opening()
    # Another caller may have finished meanwhile.
    return _default or _finish(opening)


async def get_default_async() -> Generator:
    """`get_default` for asyncio. It never blocks the loop, and is safe to cancel."""
    if generator := _default:
        return generator
    # The caller has imported it already, so other programs need not pay for it.
    import asyncio

    opening = _opening()
    while not (_default or opening.poll()):
        await asyncio.sleep(_POLL)
    return _default or _finish(opening)


def next_id() -> int:
    """Issue an ID from the default generator."""
    return (_default or get_default()).next_id()


async def next_id_async() -> int:
    """`next_id` for asyncio. It never blocks the loop, even to open the generator, and is safe to cancel."""
    return await (_default or await get_default_async()).next_id_async()


def opened() -> Generator | None:
    """The default generator, if there is one yet."""
    return _default


def _opening() -> _Opening:
    earlier = _openings.get(None)
    if earlier and earlier.has_failed():
        # Each call after a failure tries afresh.
        _forget(earlier)
    return _openings.setdefault(None, _Opening())


def _finish(opening: _Opening) -> Generator:
    global _default
    generator = opening.wait()
    _default = generator = _default or generator
    _forget(opening)
    return generator


def _forget(opening: _Opening) -> None:
    if _openings.get(None) is opening:
        _openings.pop(None, None)


if hasattr(os, "register_at_fork"):
    # The thread that was opening it is not in the child.
    os.register_at_fork(after_in_child=_openings.clear)
