from rest_framework import routers, serializers, viewsets

from .models import Account, Customer, Order


class OrderSerializer(serializers.ModelSerializer):
    class Meta:
        model, fields = Order, "__all__"


class AccountSerializer(serializers.ModelSerializer):
    class Meta:
        model, fields = Account, ["pk", "customer", "customer_id"]


class CustomerSerializer(serializers.ModelSerializer):
    orders = serializers.PrimaryKeyRelatedField(source="order_set", many=True, read_only=True)
    account_key = serializers.ReadOnlyField(source="account.pk")
    account = AccountSerializer(read_only=True)

    class Meta:
        model, fields = Customer, ["id", "pk", "name", "number", "orders", "paid", "account", "account_key"]


class Orders(viewsets.ModelViewSet):
    queryset, serializer_class = Order.objects.all(), OrderSerializer


class Customers(viewsets.ModelViewSet):
    queryset, serializer_class = Customer.objects.all(), CustomerSerializer


router = routers.SimpleRouter(trailing_slash=False)
router.register("orders", Orders)
router.register("customers", Customers)
