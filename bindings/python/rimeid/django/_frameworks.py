"""Teaches each API framework that is installed to send IDs as strings."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

# Each framework's package, and our module for it.
_ADAPTERS = {"rest_framework": ".rest_framework", "ninja": "._ninja", "graphene_django": "._graphene"}

# The frameworks that cannot be imported or lack a hook, with the reason. A system check reports them.
failures: dict[str, Exception] = {}


@cache
def install() -> None:
    for framework, adapter in _ADAPTERS.items():
        if find_spec(framework):
            try:
                import_module(adapter, __package__)
            except Exception as error:
                failures[framework] = error
