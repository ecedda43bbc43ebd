"""IDs as strings in Django REST Framework. A model with an IdField loads this module, so serializers need not.

`IdField` here is for an ID that no model accounts for, as in a plain `Serializer`.
"""

from collections.abc import Iterator
from typing import Any

from django.core.validators import RegexValidator
from django.db import models
from rest_framework import serializers
from rest_framework.relations import PKOnlyObject

from .._wire import PATTERN, read_id
from . import _field

__all__ = ["IdField"]


class IdField(serializers.CharField):  # type: ignore[misc]  # The framework comes without types.
    """An int in Python, and a string in JSON and in the API's schema."""

    def __init__(self, *, min_value: int | None = None, max_value: int | None = None, **options: Any) -> None:
        super().__init__(**options)
        # A schema would show validators of the bounds, which mean nothing for a string.
        self._number = serializers.IntegerField(min_value=min_value, max_value=max_value)
        self.validators.append(RegexValidator(PATTERN))

    def to_internal_value(self, data: object) -> object:
        try:
            return self._number.run_validation(read_id(data))
        except ValueError as error:
            raise serializers.ValidationError(str(error), "invalid") from None


def _model_field(model: type[models.Model] | None, path: list[str]) -> models.Field | None:
    """The model field at the end of a serializer field's source, if there is one."""
    field = None
    for name in path:
        if model is None:
            return None
        field = (
            model._meta.pk if name == "pk" else next((f for f in model._meta.get_fields() if name in _names(f)), None)
        )
        model = getattr(field, "related_model", None)
    return field


def _names(field: models.Field) -> tuple[str | None, ...]:
    if hasattr(field, "get_accessor_name"):
        return (field.get_accessor_name(),)
    return field.name, getattr(field, "attname", None)


def _model_of(serializer: serializers.Serializer) -> type[models.Model] | None:
    return getattr(getattr(serializer, "Meta", None), "model", None)


def _adapt(field: serializers.Field) -> None:
    """Have a field that was just bound to its serializer give strings, if it would give IDs as numbers."""
    if type(field) is serializers.ReadOnlyField:
        if _field.holds_ids(_model_field(_model_of(field.parent), field.source_attrs)):
            _give_strings(field)
        return
    relation = getattr(field, "child_relation", field)
    if isinstance(relation, serializers.PrimaryKeyRelatedField) and relation.pk_field is None:
        model = _related_model(field, relation)
        if model and _field.holds_ids(model._meta.pk):
            relation.pk_field = IdField()
        elif model is None:
            _ask_each_object(relation)
    elif isinstance(relation, serializers.SlugRelatedField):
        if _field.holds_ids(_model_field(_related_model(field, relation), relation.slug_field.split("__"))):
            _give_strings(relation)


def _related_model(field: serializers.Field, relation: serializers.RelatedField) -> type[models.Model] | None:
    source = _model_field(_model_of(field.parent), field.source_attrs)
    return getattr(relation.queryset, "model", None) or getattr(source, "related_model", None)


def _give_strings(field: serializers.Field) -> None:
    represent = field.to_representation
    field.to_representation = lambda value: _as_string(represent(value))


def _ask_each_object(relation: serializers.RelatedField) -> None:
    """For a relation that names no model, as on a property or in a plain Serializer."""
    represent = relation.to_representation

    def to_representation(value: models.Model) -> object:
        is_id = hasattr(value, "_meta") and _field.holds_ids(value._meta.pk)
        return _as_string(represent(value)) if is_id else represent(value)

    attribute = relation.get_attribute

    def get_attribute(instance: models.Model) -> object:
        value = attribute(instance)
        # The framework has spared itself a query, and so has the key without its object.
        if isinstance(value, PKOnlyObject) and hasattr(instance, "_meta"):
            if _field.holds_ids(_model_field(type(instance), relation.source_attrs)):
                value.pk = _as_string(value.pk)
        return value

    relation.to_representation, relation.get_attribute = to_representation, get_attribute


def _as_string(value: object) -> object:
    return str(value) if isinstance(value, int) else value


def _adapt_when_bound(kind: type[serializers.Field]) -> None:
    unadapted = kind.bind

    def bind(self: serializers.Field, field_name: str, parent: serializers.Field) -> None:
        unadapted(self, field_name, parent)
        if not isinstance(parent, serializers.ManyRelatedField):
            _adapt(self)

    kind.bind = bind


def _declared_as_numbers(
    serializer: type[serializers.Serializer] = serializers.ModelSerializer,
) -> Iterator[tuple[type, str]]:
    """Each serializer that declares an IntegerField for an ID, with that field's name."""
    for name, field in serializer._declared_fields.items():
        if isinstance(field, serializers.IntegerField) and not getattr(field, "coerce_to_string", False):
            if _field.holds_ids(_model_field(_model_of(serializer), (field.source or name).split("."))):
                yield serializer, name
    for subclass in serializer.__subclasses__():
        yield from _declared_as_numbers(subclass)


serializers.ModelSerializer.serializer_field_mapping[_field.IdField] = IdField
# `serializer_related_field` would miss the relations that a serializer declares itself.
for _kind in serializers.RelatedField, serializers.ManyRelatedField, serializers.ReadOnlyField:
    _adapt_when_bound(_kind)
