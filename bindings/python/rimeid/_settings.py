"""Keyword arguments as the texts that the library reads."""

import operator
import os
from datetime import date, datetime, timedelta
from typing import Literal, SupportsIndex, TypedDict

from ._errors import SettingError
from ._native import Layout, ManualClock


class Settings(TypedDict, total=False):
    """The keywords of a generator. None leaves one unset."""

    store: str | os.PathLike[str] | None
    node: int | str | None
    namespace: str | None
    layout: Layout | str | None
    epoch: date | int | str | None
    tick: timedelta | str | None
    window: timedelta | str | None
    grace: timedelta | str | None
    patience: timedelta | str | None
    max_skew: timedelta | str | None
    quarantine: bool | str | None
    within: range | str | None
    expect: str | None
    spread: bool | str | None
    clock: Literal["tsc", "anchored", "coarse", "system"] | ManualClock | None
    rollback: str | None
    wait: Literal["sleep", "spin"] | None


def as_texts(keywords: dict[str, object]) -> list[tuple[str, str]]:
    """The name and text of each keyword that is set."""
    for name in keywords:
        if name not in Settings.__optional_keys__:
            raise TypeError(f"there is no setting {name!r}; use {', '.join(Settings.__annotations__)}")
    return [(name, _as_text(name, value)) for name, value in keywords.items() if value is not None]


def _as_text(name: str, value: object) -> str:
    match value:
        case str():
            # An enum that is also a str would give its name for `str(value)`.
            return value
        case os.PathLike():
            return os.fsdecode(value)
        case _ if name == "store":
            # The text of any other object would be taken for a directory, and give each machine a store of its own.
            raise TypeError(f"store: give a URL or a path, not a {type(value).__name__}")
        case bool() | float() | Layout():
            return str(value)
        case datetime() if value.utcoffset() is None:
            raise SettingError(f"{name}: the datetime has no time zone; give it one, such as UTC", "setting")
        case date():
            return value.isoformat()
        case timedelta():
            return f"{value // timedelta(microseconds=1)}us"
        case range(step=1):
            return f"{value.start}..{value.stop}"
        case SupportsIndex():
            return str(operator.index(value))
    raise TypeError(f"{name}: this {type(value).__name__} cannot be its value")
