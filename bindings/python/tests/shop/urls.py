from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView
from graphene_django.views import GraphQLView

from . import drf, graphql, ninja

urlpatterns = [
    path("drf/", include(drf.router.urls)),
    path("drf/openapi.json", SpectacularJSONAPIView.as_view()),
    path("ninja/", ninja.api.urls),
    path("graphql", GraphQLView.as_view(schema=graphql.schema)),
]
