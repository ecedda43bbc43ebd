"""IDs as GraphQL's `ID`, which is a string, in graphene-django."""

from graphene import ID
from graphene_django.converter import convert_django_field, convert_field_to_id
from graphene_django.forms.converter import convert_form_field, get_form_field_description

from ._field import IdField, IdFormField


def _convert_form_field(field: IdFormField) -> ID:
    return ID(description=get_form_field_description(field), required=field.required)


convert_django_field.register(IdField, convert_field_to_id)
convert_form_field.register(IdFormField, _convert_form_field)
