"""A primary key for SQLAlchemy: `id: Mapped[int] = id_column()`."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import BigInteger, Column, Insert
from sqlalchemy.engine import Compiled
from sqlalchemy.engine.default import DefaultExecutionContext
from sqlalchemy.orm import MappedColumn, mapped_column
from sqlalchemy.sql import visitors
from sqlalchemy.util import await_only

from . import _default
from ._errors import Error
from ._native import Generator

__all__ = ["id_column"]

# For each statement, the tables that it fills from a SELECT, at any depth of CTEs.
_filled_by_select: WeakKeyDictionary[Compiled, set[str]] = WeakKeyDictionary()


def id_column(generator: Generator | None = None, **options: Any) -> MappedColumn[int]:
    """A BIGINT primary key that gets an ID when its row is inserted, by default from `rimeid.next_id`.

    On an async engine, any wait for the ID lets the event loop run. The options go to `mapped_column`.
    """
    ours: dict[str, Any] = {"primary_key": True, "autoincrement": False, "insert_default": _row_default(generator)}
    return mapped_column(BigInteger, **{**ours, **options})


def _row_default(generator: Generator | None) -> Callable[[DefaultExecutionContext], int]:
    source = generator or _default

    def issue(context: DefaultExecutionContext) -> int:
        if context.compiled:
            _refuse_a_select(context.compiled, context.current_column)
        # An async engine runs this in a greenlet, from which a coroutine can be awaited.
        return await_only(source.next_id_async()) if context.dialect.is_async else source.next_id()

    return issue


def _refuse_a_select(compiled: Compiled, column: Column[Any]) -> None:
    """SQLAlchemy asks for one default for a whole INSERT ... SELECT, whose rows Python never sees."""
    tables = _filled_by_select.get(compiled)
    if tables is None:
        parts = visitors.iterate(compiled.statement)
        tables = {str(part.table) for part in parts if isinstance(part, Insert) and part.select is not None}
        _filled_by_select[compiled] = tables
    if tables and str(column.table) in tables:
        raise Error(
            f"from_select would give every row the same ID in {column}; name that column in from_select and "
            "select an ID for it, or fetch the rows and pass them to insert()",
            "one_id_for_all_rows",
        )
