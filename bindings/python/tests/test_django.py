"""The shop in tests/shop, with the real frameworks and a real JavaScript client."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import save
from waits import PATIENCE

SET_UP = """
        import django
        from django.core.management import call_command
        django.setup()
        from shop.models import *
"""
SEEDED = f"""{SET_UP}
        call_command("makemigrations", "shop", verbosity=0), call_command("migrate", verbosity=0)
        ada, tag = Customer.objects.create(name="ada"), Tag.objects.create()
        Account.objects.create(customer=ada), Country.objects.create()
        # Neighbours in one tick, which are all the same float.
        orders = Order.objects.bulk_create([Order(item=f"item {{n}}", customer=ada) for n in range(50)])
        tag.order_set.set(orders)
"""


@pytest.fixture(autouse=True)
def shop(clean_environment, monkeypatch):
    shutil.copytree(Path(__file__).with_name("shop"), "shop")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "shop.settings")


def manage(*arguments):
    command = [sys.executable, "-m", "django", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=PATIENCE)
    return done.returncode, done.stdout


def append(path, source):
    with open(path, "a") as file:
        print(source, file=file)


@pytest.mark.parametrize("framework", ["drf", "ninja", "graphene"])
def test_a_javascript_client_reads_writes_and_deletes_the_rows_that_it_means(start, monkeypatch, framework):
    monkeypatch.setenv("RIMEID_STORE", "store")
    server = f"""{SEEDED}
        import json
        from wsgiref.simple_server import make_server
        from django.core.wsgi import get_wsgi_application
        assert len({{float(order.id) for order in orders}}) < 50
        server = make_server("127.0.0.1", 0, get_wsgi_application())
        print(f"http://127.0.0.1:{{server.server_port}}")
        keys = dict(customer=str(ada.id), number=str(ada.number), tag=str(tag.id))
        print(json.dumps(keys | dict(orders=[str(order.id) for order in orders])))
        server.serve_forever()
    """
    output = start(save(server)).stdout
    url, keys = output.readline().strip(), output.readline()
    subprocess.run(["node", "shop/client.mjs", url, framework, keys], check=True, timeout=PATIENCE)


def test_serializers_and_schemas_of_other_shapes(run, monkeypatch):
    monkeypatch.setenv("RIMEID_STORE", "store")
    run(f"""{SEEDED}
        from ninja.orm import create_schema
        from rest_framework import serializers
        from rest_framework.schemas.openapi import AutoSchema
        from rimeid.django.rest_framework import IdField
        from shop.drf import OrderSerializer
        order, key = orders[0], str(ada.id)

        class Plain(serializers.Serializer):
            id = IdField(min_value=5)
            customer = serializers.PrimaryKeyRelatedField(read_only=True)
            tags = serializers.PrimaryKeyRelatedField(many=True, read_only=True)
        assert Plain(order).data == dict(id=str(order.id), customer=key, tags=[str(tag.id)])
        assert Plain().run_validation(dict(id=key)) == Plain().run_validation(dict(id=ada.id)) == dict(id=ada.id)
        assert not any(Plain(data=dict(id=bad)).is_valid() for bad in ["4", "", "-7", str(2**63), float(ada.id)])

        class Deep(serializers.ModelSerializer):
            class Meta:
                model, fields, depth = Order, ["customer", "tags"], 1
        deep = create_schema(Order, depth=1, fields=["customer", "tags"])
        for data in Deep(order).data, deep.from_orm(order).model_dump(mode="json"):
            assert (data["customer"]["id"], data["tags"]) == (key, [dict(id=str(tag.id))])

        properties = AutoSchema().map_serializer(OrderSerializer())["properties"]
        kinds = {{name: schema.get("items", schema)["type"] for name, schema in properties.items()}}
        assert kinds == dict.fromkeys(properties, "string") | dict(country="integer")
    """)


def test_a_check_names_the_line_for_an_id_that_is_declared_as_a_number():
    declared = "class Mine(OrderSerializer): customer_id = country_id = serializers.IntegerField()"
    append("shop/drf.py", declared)
    status, output = manage("check")
    assert status == 1 and "shop.drf.Mine: (rimeid.E003)" in output and "country_id" not in output
    assert "`customer_id = rimeid.django.rest_framework.IdField(" in output


def test_a_check_fails_for_a_framework_that_lacks_its_hook():
    append("shop/settings.py", "ROOT_URLCONF = None")
    Path("ninja.py").touch()
    status, output = manage("check")
    assert status == 1 and "rimeid.E002" in output and "`id: rimeid.pydantic.Id`" in output


@pytest.mark.parametrize(
    ("variables", "setting", "reported"),
    [
        ({}, "", "rimeid.E001"),
        ({"RIMEID_NODE": "7"}, "", "rimeid.W001"),
        ({"RIMEID_STORE": "store"}, "", None),
        ({}, "import rimeid; rimeid.set_default(rimeid.Generator(store='mine'))", None),
    ],
)
def test_the_check_of_a_deployment_reports_a_missing_store(monkeypatch, variables, setting, reported):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    append("shop/settings.py", setting)
    status, output = manage("check", "--deploy", "--tag", "rimeid")
    assert (reported or "no issues") in output and status == (reported == "rimeid.E001")


def test_a_module_that_a_check_imports_can_still_save_an_object(monkeypatch):
    monkeypatch.setenv("RIMEID_STORE", "store")
    assert manage("makemigrations", "shop")[0] == manage("migrate")[0] == 0
    append("shop/urls.py", "ada = drf.Customer.objects.create(); assert 0 < ada.id < ada.number")
    assert manage("check")[0] == 0


def test_migrations_need_no_store_with_a_custom_user_model(monkeypatch):
    status, output = manage("makemigrations", "shop")
    assert status == 0, output
    assert "rimeid.django.IdField(" in Path("shop/migrations/0001_initial.py").read_text()
    # Nor is a store touched where there is one.
    monkeypatch.setenv("RIMEID_STORE", "store")
    for command in ["makemigrations", "--check"], ["migrate"]:
        status, output = manage(*command)
        assert status == 0, output
    assert not Path("store").exists()
