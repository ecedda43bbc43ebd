"""Unique, time-ordered IDs that stay unique across threads, forks, restarts and machines.

ids = rimeid.Generator(store="postgres://app@db/orders")  # or node=7, or Generator.from_env()
ids.next_id()
"""

# The extension uses these modules. None is left to its first use, when a fork could copy the import half done.
import signal as _signal  # noqa: F401

from . import _asyncio, _logging, _settings  # noqa: F401
from ._default import get_default, get_default_async, next_id, next_id_async, set_default
from ._errors import (
    ClockError,
    ClosedError,
    Error,
    InvalidValueError,
    LeaseError,
    NodeUnavailableError,
    SettingError,
    StoreError,
    WouldWaitError,
    WrongStoreError,
)
from ._native import (
    Backfill,
    Generator,
    Health,
    Keys,
    Layout,
    ManualClock,
    Parts,
    __version__,
    after_restore,
    decode,
    from_prefixed,
    from_text,
    from_typeid,
    settled,
    to_prefixed,
    to_text,
    to_typeid,
    ulid,
    ulid_range,
    ulid_time,
    uuid7,
    uuid7_range,
    uuid7_time,
)

# A Django migration names a field's default by its module, and must outlast the private ones.
next_id.__module__ = ulid.__module__ = uuid7.__module__ = __name__

__all__ = [
    "Backfill",
    "ClockError",
    "ClosedError",
    "Error",
    "Generator",
    "Health",
    "InvalidValueError",
    "Keys",
    "Layout",
    "LeaseError",
    "ManualClock",
    "NodeUnavailableError",
    "Parts",
    "SettingError",
    "StoreError",
    "WouldWaitError",
    "WrongStoreError",
    "__version__",
    "after_restore",
    "decode",
    "from_prefixed",
    "from_text",
    "from_typeid",
    "get_default",
    "get_default_async",
    "next_id",
    "next_id_async",
    "set_default",
    "settled",
    "to_prefixed",
    "to_text",
    "to_typeid",
    "ulid",
    "ulid_range",
    "ulid_time",
    "uuid7",
    "uuid7_range",
    "uuid7_time",
]
