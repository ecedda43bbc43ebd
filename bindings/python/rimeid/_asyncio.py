"""The coroutines behind `Generator.next_id_async` and `take_async`."""

from ._errors import Error, WouldWaitError
from ._native import Generator

# How many IDs one task takes before it lets the others run.
_TURN = 1024
# The longest sleep between two tries, in seconds, so that a wait ends soon after `close`.
_LONGEST_SLEEP = 0.02


async def next_id(ids: Generator) -> int:
    try:
        return ids.try_next_id()
    except Error:
        pass
    # The caller has imported it already, so other programs need not pay for it.
    import asyncio

    deadline = None
    while True:
        try:
            return ids.try_next_id()
        except WouldWaitError as error:
            # The limit is that of `next_id`. A child's wait for its lease has the lease's own.
            now = asyncio.get_running_loop().time()
            deadline = deadline or now + max(5, 2 * ids.layout.tick.total_seconds())
            if error.retry_after is not None and now + error.retry_after > deadline:
                raise
            pause = min(error.retry_after or 0.001, _LONGEST_SLEEP)
        except Error:
            break
        await asyncio.sleep(pause)
    # Only the library knows whether a step of the clock or a late renewal is worth a wait, of seconds at most.
    return await asyncio.to_thread(ids.next_id)


async def take(ids: Generator, count: int) -> list[int]:
    import asyncio

    taken = [0] * count
    for index in range(count):
        taken[index] = await next_id(ids)
        if (index + 1) % _TURN == 0:
            await asyncio.sleep(0)
    return taken
