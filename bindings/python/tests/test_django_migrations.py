"""The migrations that Django writes for an IdField, on tables that have rows, and upserts."""

import secrets
import textwrap
from pathlib import Path

import psycopg
import pymysql
import pytest
from conftest import save

SERVERS = [pytest.param(name, marks=pytest.mark.server) for name in ["postgres", "mariadb"]]


@pytest.fixture(params=["sqlite", *SERVERS])
def database(request):
    name = f"shop_{secrets.token_hex(4)}"
    if request.param == "postgres":
        port = request.getfixturevalue("postgres")
        with psycopg.connect(host="127.0.0.1", port=port, user="postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return dict(ENGINE="django.db.backends.postgresql", NAME=name, HOST="127.0.0.1", PORT=port, USER="postgres")
    if request.param == "mariadb":
        address = request.getfixturevalue("mariadb")
        with pymysql.connect(unix_socket=address, user="root") as connection:
            connection.query(f"CREATE DATABASE {name}")
        return dict(ENGINE="django.db.backends.mysql", NAME=name, HOST=address, USER="root")
    return dict(ENGINE="django.db.backends.sqlite3", NAME=name)


@pytest.fixture
def release(database, run, monkeypatch):
    """Runs code in a release of the application, whose Order has these fields. By default it migrates first."""
    monkeypatch.setenv("RIMEID_STORE", "store")
    Path("app/migrations").mkdir(parents=True)
    Path("app/migrations/__init__.py").touch()

    def release(fields, code="", migrates=True):
        models = f"""
            from django.db import models
            from rimeid.django import IdField

            class Order(models.Model):
                item = models.CharField(max_length=20, unique=True, null=True)
                parent = models.ForeignKey("self", models.CASCADE, null=True)
                {fields}

            class Line(models.Model):
                order = models.ForeignKey(Order, models.CASCADE)
        """
        save(models, "app/models.py")
        set_up = f"""
            import django, pymysql, pytest
            pymysql.install_as_MySQLdb()
            from django.conf import settings
            from django.core.management import call_command
            from django.db import connection
            # The API frameworks play no part here, and are slow to import.
            sys.modules.update(dict.fromkeys(["rest_framework", "ninja", "graphene_django"]))
            auto = "django.db.models.AutoField"
            settings.configure(INSTALLED_APPS=["app"], DATABASES=dict(default={database}), DEFAULT_AUTO_FIELD=auto)
            django.setup()
            from app.models import Line, Order
            column = lambda name: list(Order.objects.order_by("pk").values_list(name, flat=True))
            if {migrates}:
                call_command("makemigrations", interactive=False, verbosity=0)
                call_command("migrate", verbosity=0)
        """
        return run(textwrap.dedent(set_up) + textwrap.dedent(code))

    return release


ROWS = """
    Order.objects.bulk_create(Order() for _ in range(2100))
    first = Order.objects.first()
    Order.objects.update(parent=first), Line.objects.create(order=first)
"""


def test_each_row_gets_an_id_of_its_own_in_a_new_column(release):
    release("gaps = models.IntegerField(null=True)", ROWS + "    Order.objects.filter(pk=1).update(gaps=5)")
    fields = [
        "plain = IdField(primary_key=False)",
        "only = IdField(primary_key=False, unique=True)",
        "maybe = IdField(primary_key=False, null=True, db_index=True)",
        "gaps = IdField(primary_key=False)",
        "token = models.UUIDField(default=rimeid.uuid7)",
        "number = models.BigIntegerField(default=rimeid.next_id)",
    ]
    checks = """
        for name in ["plain", "only", "maybe", "gaps", "token", "number"]:
            assert column(name) == sorted(set(column(name))) and len(column(name)) == 2100, name
        assert column("gaps")[0] == 5 and Line.objects.get().order.pk == 1
        for wrong in dict(only=column("only")[0]), dict(plain=None):
            with pytest.raises(django.db.IntegrityError):
                Order.objects.filter(pk=2).update(**wrong)
        with connection.cursor() as cursor:
            constraints = connection.introspection.get_constraints(cursor, "app_order").values()
        assert sum(constraint["columns"] == ["maybe"] for constraint in constraints) == 1
        call_command("sqlmigrate", "app", "0002")
    """
    assert "rimeid gives each row an ID" in release("; ".join(fields), checks)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_an_empty_table_needs_no_store_and_a_filled_one_refuses_a_new_key(release, monkeypatch):
    release("pass")
    monkeypatch.delenv("RIMEID_STORE")
    release("number = IdField(primary_key=False)", "Order.objects.create(number=1)")
    refused = """
        key = rimeid.django.IdField()
        key.set_attributes_from_name("key")
        with pytest.raises(rimeid.Error, match="new primary key"), connection.schema_editor() as editor:
            editor.add_field(Order, key)
    """
    release("number = IdField(primary_key=False)", refused)


def test_old_and_new_code_both_insert_during_a_deploy_and_after_a_rollback_of_the_code(release):
    # The old key is of 32 bits, so its column and those that refer to it must widen.
    old, new = "pass", "id = IdField()"
    insert = "Line.objects.create(order=Order.objects.create(parent=Order.objects.last()))\n"
    release(old, ROWS)
    release(new, 'call_command("migrate", "app", "0001"), call_command("migrate")')
    release(old, insert, migrates=False)
    release(new, insert + "assert Order.objects.last().id > 2**53")
    release(old, insert + "assert Order.objects.count() == 2103", migrates=False)


def test_a_rollback_of_the_migration_keeps_the_rows_that_have_ids(release):
    old, new = "id = models.BigAutoField(primary_key=True)", "id = IdField()"
    release(old, ROWS)
    release(new, 'Order.objects.create(); call_command("migrate", "app", "0001")')
    release(old, "Order.objects.create(); assert Order.objects.count() == 2102", migrates=False)


def test_a_table_without_a_sequence_gets_one_that_is_past_its_keys(release):
    release("id = IdField()", "Order.objects.create(id=1), Order.objects.create(id=2)")
    release("id = models.BigAutoField(primary_key=True)", "assert Order.objects.create().id == 3")


def test_after_an_upsert_each_object_has_the_ids_of_its_row(release):
    upsert = """
        tea = Order.objects.create(item="tea")
        target = dict(unique_fields=["item"]) if connection.features.supports_update_conflicts_with_target else {}
        for items in ["milk", "tea", "salt"], ["tea"]:
            orders = [Order(item=item, parent=tea) for item in items]
            Order.objects.bulk_create(orders, 2, update_conflicts=True, update_fields=["parent"], **target)
            for order in orders:
                assert Order.objects.values_list("id", "number").get(item=order.item) == (order.id, order.number)
        assert orders[0].id == tea.id and Order.objects.count() == 3
    """
    release("id = IdField(); number = IdField(primary_key=False)", upsert)
