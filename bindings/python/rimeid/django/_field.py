"""The model field, and its form field."""

import traceback
from typing import Any

from django import forms
from django.core.checks.registry import CheckRegistry
from django.db import models

from .. import _default
from . import _frameworks


class IdFormField(forms.IntegerField):  # type: ignore[misc]  # Django comes without types.
    """A browser keeps the value of a number input as a float, so this is a text input."""

    widget = forms.TextInput


class IdField(models.BigIntegerField):  # type: ignore[misc]
    """A BIGINT primary key whose default is `rimeid.next_id()`.

    A migration names the field and no generator, so it holds no node id or password, and needs no store to be made.
    """

    description = "A unique, time-ordered ID"
    # After an upsert, the row may have another ID than the object was given.
    db_returning = True

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **{"primary_key": True, "editable": False, "default": _default.next_id, **options})

    def deconstruct(self) -> tuple[str, str, list[Any], dict[str, Any]]:
        name, path, args, options = super().deconstruct()
        # Django leaves out its own defaults, which are not ours.
        options.update(primary_key=self.primary_key, editable=self.editable)
        if self.default is _default.next_id:
            del options["default"]
        return name, path, args, options

    def contribute_to_class(self, *args: Any, **options: Any) -> None:
        super().contribute_to_class(*args, **options)
        # Django's settings are complete by now, and no serializer of this model can exist yet.
        _frameworks.install()

    def get_default(self) -> object:
        # The checks run before nearly every command, and make objects that are never saved: a user, and one for
        # each model form that is made on import. Those must not open the generator.
        if self.default is _default.next_id and _default.opened() is None and _is_in_a_system_check():
            return None
        return super().get_default()

    def get_pk_value_on_save(self, instance: models.Model) -> object:
        return super().get_default() if self.default else None

    def pre_save(self, model_instance: models.Model, add: bool) -> object:
        # An object that was made during a check is saved after all.
        if add and not self.null and getattr(model_instance, self.attname) is None:
            setattr(model_instance, self.attname, super().get_default())
        return super().pre_save(model_instance, add)

    def formfield(self, **options: Any) -> forms.Field:
        return super().formfield(**{"form_class": IdFormField, **options})


def _is_in_a_system_check() -> bool:
    return any(frame.f_code is CheckRegistry.run_checks.__code__ for frame, _ in traceback.walk_stack(None))


def holds_ids(field: models.Field | models.ForeignObjectRel | None) -> bool:
    """Whether a model's field is an IdField, or a relation whose keys lead to one."""
    seen = set()
    while field and getattr(field, "related_model", None) and field not in seen:
        seen.add(field)
        field = field.target_field if isinstance(field, models.ForeignKey) else field.related_model._meta.pk
    return isinstance(field, IdField)
