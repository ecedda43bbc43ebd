"""System checks."""

import os
import sys
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core import checks
from django.urls import get_resolver

from .. import _default
from . import _frameworks


def install() -> None:
    checks.register(check_the_store, "rimeid", deploy=True)
    checks.register(check_the_frameworks, "rimeid")
    checks.register(check_the_serializers, "rimeid")


def check_the_store(**_: Any) -> list[Any]:
    """It reads the settings and contacts nothing, so it can run where the store is out of reach."""
    if not any(field.default is _default.next_id for model in apps.get_models() for field in model._meta.fields):
        return []
    if generator := _default.opened():
        has_store, has_node = generator._has_store, True
    else:
        has_store, has_node = (bool(os.environ.get(f"RIMEID_{name}", "").strip()) for name in ["STORE", "NODE"])
    hint = "Set RIMEID_STORE to a store that every machine reaches, such as postgres://app@db/orders."
    if has_store:
        return []
    if has_node:
        problem = "rimeid has a node id and no store, so two machines with these settings would repeat IDs."
        return [checks.Warning(problem, hint, id="rimeid.W001")]
    return [checks.Error("rimeid has no store, so no object with an IdField can be made.", hint, id="rimeid.E001")]


def check_the_frameworks(**_: Any) -> list[Any]:
    lines = {
        "rest_framework": "`id = serializers.CharField(read_only=True)` to each serializer",
        "ninja": "`id: rimeid.pydantic.Id` to each schema",
        "graphene_django": "`id = graphene.ID(required=True)` to each type",
    }
    return [
        checks.Error(
            f"This version of {framework} would send IDs as numbers, which JavaScript rounds: {error}",
            f"Upgrade it. Or add {lines[framework]}, do the same for foreign keys, and silence this check.",
            id="rimeid.E002",
        )
        for framework, error in _frameworks.failures.items()
    ]


def check_the_serializers(**_: Any) -> list[Any]:
    adapter = sys.modules.get(f"{__package__}.rest_framework")
    if not adapter:
        return []
    if getattr(settings, "ROOT_URLCONF", None):
        # This imports the views, and so their serializers.
        get_resolver().url_patterns  # noqa: B018
    return [
        checks.Error(
            f"'{name}' is declared as an IntegerField and holds an ID, which JavaScript would round.",
            f"Write `{name} = rimeid.django.rest_framework.IdField(...)`, with the same arguments.",
            f"{serializer.__module__}.{serializer.__qualname__}",
            "rimeid.E003",
        )
        for serializer, name in dict.fromkeys(adapter._declared_as_numbers())
    ]
