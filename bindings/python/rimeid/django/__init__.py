"""A primary key for Django: `id = IdField()`.

With that line, the key and every foreign key to it are strings in Django REST Framework, django-ninja and
graphene-django. Importing this package also registers its system checks, and makes migrations safe for the field.
"""

from . import _checks, _migrations, _upsert
from ._field import IdField

# A migration names a field by its module, and must outlast the private ones.
IdField.__module__ = __name__

__all__ = ["IdField"]

_checks.install()
_migrations.install()
_upsert.install()
