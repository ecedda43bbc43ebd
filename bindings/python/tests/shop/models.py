from django.contrib.auth.models import AbstractBaseUser
from django.db import models

from rimeid.django import IdField


class Customer(AbstractBaseUser):
    USERNAME_FIELD = "name"
    id = IdField()
    name = models.CharField(max_length=20, unique=True)
    number = IdField(primary_key=False, unique=True, editable=True)


class Account(models.Model):
    customer = models.OneToOneField(Customer, models.CASCADE, primary_key=True)


class Tag(models.Model):
    id = IdField()


class Country(models.Model):
    """Its key is a serial, and must stay a number."""


class Order(models.Model):
    id = IdField()
    item = models.CharField(max_length=20)
    customer = models.ForeignKey(Customer, models.CASCADE)
    account = models.ForeignKey(Account, models.CASCADE, null=True, blank=True)
    payer = models.ForeignKey(Customer, models.CASCADE, "paid", to_field="number", null=True, blank=True)
    country = models.ForeignKey(Country, models.CASCADE, null=True, blank=True)
    tags = models.ManyToManyField(Tag, blank=True)
