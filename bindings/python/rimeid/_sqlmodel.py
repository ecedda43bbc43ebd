"""Columns for IDs in SQLModel. It makes any int a 32-bit column, and has no registry of types."""

from typing import Any, get_args

import sqlmodel.main
from pydantic.fields import FieldInfo
from sqlalchemy import BigInteger, Column, ColumnDefault, Integer

from ._default import next_id
from .sqlalchemy import _row_default


def install(mark: object) -> None:
    """Make a BIGINT of each field whose type is annotated with `mark`, or whose default is `rimeid.next_id`."""
    make_column = sqlmodel.main.get_column_from_field

    def is_marked(annotation: object) -> bool:
        return annotation is mark or any(map(is_marked, get_args(annotation)))

    def get_column_from_field(field: FieldInfo) -> Column[Any]:
        column = make_column(field)
        is_issued = field.default_factory is next_id
        if type(column.type) is Integer and (is_issued or is_marked(field.rebuild_annotation())):
            column.type = BigInteger()
        if is_issued:
            ColumnDefault(_row_default(None))._set_parent(column)
        return column

    sqlmodel.main.get_column_from_field = get_column_from_field
