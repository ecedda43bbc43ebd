"""The one-line fields, against the real libraries."""

from pathlib import Path

import pydantic
import pytest
from conftest import save
from fastapi import FastAPI
from fastapi.testclient import TestClient
from sqlalchemy import create_engine, insert, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import StatementError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session
from sqlalchemy.schema import CreateTable
from sqlmodel import Field, SQLModel

import rimeid
from rimeid.pydantic import Id
from rimeid.sqlalchemy import id_column


def test_django_migrates_without_a_store_and_then_issues_ids(run, monkeypatch):
    Path("shop").mkdir()
    Path("shop/__init__.py").touch()
    models = """
        from django.db import models
        from rimeid.django import IdField

        class Order(models.Model):
            id = IdField()

        class Line(models.Model):
            order = models.ForeignKey(Order, models.CASCADE)
            number = IdField(primary_key=False, unique=True)

        class Cart(models.Model):
            id = models.UUIDField(primary_key=True, default=rimeid.uuid7)
            number = models.BigIntegerField(default=rimeid.next_id)
    """
    save(models, "shop/models.py")
    set_up = """
        import django
        from django.conf import settings
        from django.core.management import call_command
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}
        auto = "django.db.models.BigAutoField"
        settings.configure(INSTALLED_APPS=["shop"], DATABASES={"default": database}, DEFAULT_AUTO_FIELD=auto)
        django.setup()
    """
    run(f"""{set_up}
        call_command("makemigrations", "shop", skip_checks=False)
    """)
    run(f"""{set_up}
        call_command("makemigrations", "--check")
        call_command("migrate")
    """)
    migration = Path("shop/migrations/0001_initial.py").read_text()
    assert all(f"rimeid.{name}" in migration for name in ["django.IdField(", "next_id", "uuid7"])
    monkeypatch.setenv("RIMEID_STORE", "store")
    monkeypatch.setenv("RIMEID_NODE", "5")
    run(f"""{set_up}
        from shop.models import Cart, Line, Order
        assert Cart.objects.create().id.version == 7
        first = Order.objects.create()
        Order.objects.bulk_create(Order() for _ in range(100))
        line = Line.objects.create(order=first)
        ids = list(Order.objects.order_by("id").values_list("id", flat=True))
        assert len(ids) == 101 and ids[0] == first.id == Line.objects.get().order_id and line.number > ids[-1]
        assert {{rimeid.decode(id).node for id in ids}} == {{5}}
    """)


def test_sqlalchemy_gives_each_row_an_id():
    rimeid.set_default(rimeid.Generator(store="store", node=5))

    class Base(DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = id_column()
        item: Mapped[str]

    class User(Base):
        __tablename__ = "users"
        id: Mapped[int] = id_column(rimeid.Generator(store="store", node=6))

    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.add_all([Order(item="tea"), user := User()])
        session.execute(insert(Order), [{"item": "milk"}] * 100)
        assert [rimeid.decode(id).node for id in session.scalars(select(Order.id))] == [5] * 101
        assert rimeid.decode(user.id).node == 6
    assert "id BIGINT NOT NULL" in str(CreateTable(Order.__table__).compile(dialect=postgresql.dialect()))


class Reply(pydantic.BaseModel):
    id: Id
    parent: Id | None = None


def test_pydantic_writes_a_string_in_json_and_an_int_in_python():
    reply = Reply(id=2**63 - 1)
    assert reply.model_dump_json() == '{"id":"9223372036854775807","parent":null}'
    assert reply.model_dump() == {"id": 2**63 - 1, "parent": None}
    for json in [reply.model_dump_json(), '{"id":9223372036854775807}']:
        assert Reply.model_validate_json(json) == reply
    for mode in ["validation", "serialization"]:
        assert Reply.model_json_schema(mode=mode)["properties"]["id"]["type"] == "string"


@pytest.mark.parametrize("json", ["1.5e18", '"1.5e18"', "-1", "true", "null", '"12a"', '""', str(2**63), "[1]"])
def test_pydantic_refuses_what_is_no_id(json):
    with pytest.raises(pydantic.ValidationError):
        Reply.model_validate_json(f'{{"id":{json}}}')


class Customer(pydantic.BaseModel):
    name: str


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("other", "value", "json"),
    [
        (Customer, Customer(name="a"), '{"name":"a"}'),
        (list[Id], [7], '["7"]'),
        (dict[Id, Id], {7: 8}, '{"7":"8"}'),
        (bool, True, "true"),
        (float, 1.5, "1.5"),
        (str, "me", '"me"'),
        (None, None, "null"),
    ],
)
def test_pydantic_leaves_the_other_members_of_a_union_alone(other, value, json):
    for union in map(pydantic.TypeAdapter, [Id | other, other | Id]):
        assert union.dump_json(union.validate_python(value)).decode() == json
        assert (union.dump_json(7), union.dump_python(7)) == (b'"7"', 7)


def test_fastapi_answers_422_to_a_number_that_no_bigint_holds():
    app = FastAPI()

    @app.put("/{id}")
    def put(id: Id, reply: Reply) -> Reply:
        return Reply(id=id, parent=reply.id)

    client, last = TestClient(app), str(2**63 - 1)
    assert client.put(f"/{last}", json={"id": "7"}).json() == {"id": last, "parent": "7"}
    assert client.put(f"/{2**63}", json={"id": "7"}).status_code == 422
    assert client.put("/7", json={"id": str(2**63)}).status_code == 422
    assert app.openapi()["paths"]["/{id}"]["put"]["parameters"][0]["schema"]["type"] == "string"


def test_sqlmodel_makes_a_bigint_of_each_id(rimeid_generator):
    class Parcel(SQLModel, table=True):
        id: Id = Field(default_factory=rimeid.next_id, primary_key=True)
        parent: Id | None = Field(None, foreign_key="parcel.id")
        sender: Id
        number: int = Field(default_factory=rimeid.next_id)
        weight: int = 0

    ddl = str(CreateTable(Parcel.__table__).compile(dialect=postgresql.dialect()))
    assert all(f"{name} BIGINT" in ddl for name in ["id", "parent", "sender", "number"]) and "weight INTEGER" in ddl
    engine = create_engine("sqlite://")
    SQLModel.metadata.create_all(engine)
    with Session(engine) as session:
        session.add(Parcel(sender=7))
        session.execute(insert(Parcel), [{"sender": 7}] * 2)
        assert len({parcel.model_dump(mode="json")["id"].strip() for parcel in session.scalars(select(Parcel))}) == 3
        with pytest.raises(StatementError, match="same ID"):
            session.execute(insert(Parcel).from_select(["sender"], select(Parcel.sender)))


def test_sqlalchemy_refuses_one_id_for_all_the_rows_of_a_select(rimeid_generator):
    class Base(DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = id_column()
        item: Mapped[str]

    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    copy = sqlite.insert(Order).from_select(["item"], select(Order.item).where(Order.id > 0))
    with Session(engine) as session:
        session.execute(insert(Order).values([{"item": "tea"}, {"item": "milk"}]))
        session.execute(insert(Order).values(item=select(Order.item).limit(1).scalar_subquery()))
        for statement in [copy, copy.on_conflict_do_nothing(), select(copy.returning(Order.id).cte())]:
            with pytest.raises(StatementError, match="same ID in orders.id") as refusal:
                session.execute(statement)
            assert isinstance(refusal.value.orig, rimeid.Error)
        session.execute(insert(Order).from_select(["id", "item"], select(-Order.id, Order.item)))
        assert len(session.scalars(select(Order.id)).all()) == 6
