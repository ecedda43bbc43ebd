"""Makes the migrations that Django writes for an IdField safe on a table that has rows.

Django asks a field for one default and gives it to every row, and drops the sequence of a key that stops being an
AutoField. A field has no say in either, so every schema editor gets a mixin, which passes other fields on.
"""

from functools import cache
from typing import Any

from django.core.management.color import no_style
from django.db import models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Field, Model

from .._default import next_id
from .._errors import Error
from .._native import ulid, uuid7
from ._field import IdField

_BATCH = 2000


def install() -> None:
    make_editor = BaseDatabaseWrapper.schema_editor

    def schema_editor(self: BaseDatabaseWrapper, *args: Any, **options: Any) -> BaseDatabaseSchemaEditor:
        editor = make_editor(self, *args, **options)
        editor.__class__ = _with_mixin(editor.__class__)
        return editor

    BaseDatabaseWrapper.schema_editor = schema_editor


@cache
def _with_mixin(editor: type) -> type:
    class SchemaEditor(editor):  # type: ignore[misc]  # Django comes without types.
        def add_field(self, model: type[Model], field: Field) -> None:
            if not _is_issued(field):
                super().add_field(model, field)
            elif field.primary_key:
                _refuse_rows(self, model, field)
                super().add_field(model, _without_default(field))
            else:
                empty = _without_default(field, null=True, unique=False, db_index=False)
                super().add_field(model, empty)
                _fill(self, model, field)
                super().alter_field(model, empty, _without_default(field))

        def alter_field(self, model: type[Model], old_field: Field, new_field: Field, strict: bool = False) -> None:
            old, new = old_field, new_field
            if isinstance(old, models.AutoField) and isinstance(new, IdField) and new.primary_key:
                # Processes that still run the old code need the sequence, and so does a rollback.
                super().alter_field(model, old, _as_serial(new), strict)
            elif isinstance(old, IdField) and isinstance(new, models.AutoField):
                self.return_to_serial(model, old, new, strict)
            elif old.null and not new.null and _is_issued(new):
                # The column takes its new type and name first, so that an ID fits.
                with_gaps = _without_default(new, null=True, primary_key=False, unique=old.unique)
                super().alter_field(model, old, with_gaps, strict)
                _fill(self, model, new)
                super().alter_field(model, with_gaps, _without_default(new), strict)
            else:
                super().alter_field(model, old, new, strict)

        def return_to_serial(self, model: type[Model], old: Field, new: Field, strict: bool) -> None:
            if self.connection.vendor != "postgresql":
                # The others go on from the highest key by themselves.
                super().alter_field(model, old, new, strict)
            elif _has_sequence(self.connection, model, old):
                super().alter_field(model, _as_serial(old), new, strict)
            else:
                super().alter_field(model, old, new, strict)
                # A new sequence starts at 1, where there may be rows.
                for sql in self.connection.ops.sequence_reset_sql(no_style(), [new.model]):
                    self.execute(sql, None)

    return SchemaEditor


def _is_issued(field: Field) -> bool:
    """Whether each row is to get an ID of its own from Python."""
    is_ours = isinstance(field, IdField) or field.default in (next_id, uuid7, ulid)
    return is_ours and callable(field.default) and not field.has_db_default()


def _without_default(field: Field, **changes: Any) -> Field:
    *_, args, options = field.deconstruct()
    return _in_place_of(field, type(field)(*args, **{**options, "default": models.NOT_PROVIDED, **changes}))


def _as_serial(field: Field) -> Field:
    serial = models.BigAutoField(primary_key=True, db_column=field.db_column, db_comment=field.db_comment)
    return _in_place_of(field, serial)


def _in_place_of(field: Field, stand_in: Field) -> Field:
    stand_in.set_attributes_from_name(field.name)
    stand_in.model = getattr(field, "model", None)
    # Django compares fields by this, to find the foreign keys that must change with one.
    stand_in.creation_counter = field.creation_counter
    return stand_in


def _has_sequence(connection: BaseDatabaseWrapper, model: type[Model], field: Field) -> bool:
    with connection.cursor() as cursor:
        sequences = connection.introspection.get_sequences(cursor, model._meta.db_table)
    return any(sequence["column"] == field.column for sequence in sequences)


def _refuse_rows(editor: BaseDatabaseSchemaEditor, model: type[Model], field: Field) -> None:
    if not editor.collect_sql and model._base_manager.using(editor.connection.alias).exists():
        raise Error(
            f"the rows of {model._meta.db_table} cannot get IDs in a new primary key; make the key that it has "
            f"an IdField, or give {field.name} primary_key=False and unique=True",
            "one_id_for_all_rows",
        )


def _fill(editor: BaseDatabaseSchemaEditor, model: type[Model], field: Field) -> None:
    """Give an ID to each row that has none in `field`, in the order of the table's key."""
    connection, quote, keys = editor.connection, editor.quote_name, model._meta.pk_fields
    column = quote(field.column)
    if editor.collect_sql:
        editor.collected_sql.append(f"-- Here rimeid gives each row an ID in {column}, which cannot be written as SQL.")
        return
    where = " AND ".join(f"{quote(key.column)} = %s" for key in keys)
    update = f"UPDATE {quote(model._meta.db_table)} SET {column} = %s WHERE {where}"
    lacking = model._base_manager.using(connection.alias).extra(where=[f"{column} IS NULL"])
    rest = rows = lacking.order_by(*(key.attname for key in keys)).values_list(*(key.attname for key in keys))
    while batch := list(rest[:_BATCH]):
        values = (zip([field, *keys], [field.default(), *row], strict=True) for row in batch)
        with transaction.atomic(connection.alias), connection.cursor() as cursor:
            cursor.executemany(update, [[f.get_db_prep_save(value, connection) for f, value in row] for row in values])
        rest = rows.filter(pk__gt=batch[-1] if len(keys) > 1 else batch[-1][0])
    if connection.vendor == "postgresql":
        # It alters no table while checks of its foreign keys are pending.
        connection.check_constraints()
