import graphene
from django import forms
from graphene_django import DjangoListField, DjangoObjectType
from graphene_django.forms.mutation import DjangoModelFormMutation
from graphene_django.rest_framework.mutation import SerializerMutation
from rest_framework.serializers import ModelSerializer

from . import models


class Customer(DjangoObjectType):
    class Meta:
        model, fields = models.Customer, ["id", "name", "number"]


class Tag(DjangoObjectType):
    class Meta:
        model, fields = models.Tag, ["id"]


class Order(DjangoObjectType):
    class Meta:
        model, fields = models.Order, ["id", "item", "customer", "tags"]


class CustomerForm(forms.ModelForm):
    class Meta:
        model, fields = models.Customer, ["name", "number"]


class SaveCustomer(DjangoModelFormMutation):
    class Meta:
        form_class = CustomerForm


class OrderSerializer(ModelSerializer):
    class Meta:
        model, fields = models.Order, ["id", "item", "customer"]


class SaveOrder(SerializerMutation):
    class Meta:
        serializer_class = OrderSerializer


class Query(graphene.ObjectType):
    orders = DjangoListField(Order)
    order = graphene.Field(Order, id=graphene.ID(), resolver=lambda *_, id: models.Order.objects.get(id=id))


class Mutation(graphene.ObjectType):
    save_customer = SaveCustomer.Field()
    save_order = SaveOrder.Field()


schema = graphene.Schema(Query, Mutation)
