"""Has `bulk_create(update_conflicts=True)` leave each object with its row's key.

Django 5.2 fetches that key, and discards it if the object has one. Later versions keep it.
"""

from typing import Any

import django
from django.db.models import Model, QuerySet

from ._field import IdField


def install() -> None:
    if django.VERSION >= (6,):
        return
    insert = QuerySet._batched_insert

    def _batched_insert(self: QuerySet, objs: list[Model], *args: Any, **options: Any) -> object:
        rows, meta = insert(self, objs, *args, **options), self.model._meta
        if isinstance(meta.pk, IdField) and len(rows) == len(objs):
            column = meta.db_returning_fields.index(meta.pk)
            for obj, row in zip(objs, rows, strict=True):
                obj.pk = row[column]
        return rows

    QuerySet._batched_insert = _batched_insert
