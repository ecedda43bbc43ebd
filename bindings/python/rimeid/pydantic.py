"""A field for Pydantic: `id: Id`. It is an int in Python and a string in JSON, where JavaScript would round it.

It serves FastAPI, django-ninja and SQLModel too, where its column is a BIGINT.
"""

from importlib.util import find_spec
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, WithJsonSchema
from pydantic_core import PydanticSerializationUnexpectedValue

from ._wire import PATTERN, read_id

__all__ = ["Id"]


def _write(value: object, info: SerializationInfo) -> int | str:
    if not isinstance(value, int) or isinstance(value, bool):
        # A union then tries its next member.
        raise PydanticSerializationUnexpectedValue("an ID is an int")
    # django-ninja dumps a response as Python objects, with this context, and makes JSON of those.
    context = getattr(info, "context", None)
    is_response = isinstance(context, dict) and "response_status" in context
    return str(value) if is_response or info.mode_is_json() else value


_SERIALIZER = PlainSerializer(_write)

Id = Annotated[int, PlainValidator(read_id), _SERIALIZER, WithJsonSchema({"type": "string", "pattern": PATTERN})]

if find_spec("sqlmodel"):
    from . import _sqlmodel

    _sqlmodel.install(_SERIALIZER)
