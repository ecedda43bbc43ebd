"""IDs as strings in django-ninja. Its `register_field` does not reach many-to-many keys, so this wraps its caller."""

from importlib import import_module
from typing import Annotated, Any, get_args

from django.db.models import Field
from ninja.responses import NinjaJSONEncoder
from pydantic import BaseModel, BeforeValidator

from ..pydantic import Id
from ._field import holds_ids

# A response has the related objects, and a request has their keys.
_Link = Annotated[Id, BeforeValidator(lambda value: getattr(value, "pk", value))]

_factory: Any = import_module("ninja.orm.factory")
_get_schema_field = _factory.get_schema_field
_encode = NinjaJSONEncoder.default


def get_schema_field(field: Field, *, depth: int = 0, **options: Any) -> tuple[Any, Any]:
    kind, info = _get_schema_field(field, depth=depth, **options)
    if not holds_ids(field) or (field.is_relation and depth > 0):
        return kind, info
    ours: Any = list[_Link] if field.many_to_many or field.one_to_many else Id
    return ours | None if type(None) in get_args(kind) else ours, info


def default(self: NinjaJSONEncoder, o: object) -> object:
    """A view that declares no response may still return a schema. `Id` knows a response by this context."""
    return o.model_dump(context={"response_status": None}) if isinstance(o, BaseModel) else _encode(self, o)


_factory.get_schema_field = get_schema_field
NinjaJSONEncoder.default = default  # type: ignore[method-assign]
