from django.shortcuts import get_object_or_404
from ninja import ModelSchema, NinjaAPI, Schema

from rimeid.pydantic import Id

from .models import Order

api = NinjaAPI()


class OrderOut(ModelSchema):
    class Meta:
        model, fields = Order, "__all__"


class OrderIn(ModelSchema):
    class Meta:
        model, exclude = Order, ["id"]


class Receipt(Schema):
    id: Id


@api.get("/orders", response=list[OrderOut])
def orders(request):
    return Order.objects.all()


@api.post("/orders", response=OrderOut)
def create(request, order: OrderIn):
    values = order.dict(by_alias=True)
    tags = values.pop("tags")
    assert all(type(key) is int for key in [values["customer_id"], *tags])
    created = Order.objects.create(**values)
    created.tags.set(tags)
    return created


@api.get("/orders/{id}", response=OrderOut)
def order(request, id: Id):
    return get_object_or_404(Order, id=id)


@api.delete("/orders/{id}")
def delete(request, id: Id):
    get_object_or_404(Order, id=id).delete()
    return Receipt(id=id)
