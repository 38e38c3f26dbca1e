import pytest
from django.test import Client

from evolution.runs.access import grant_experimenter_role


@pytest.fixture
def student(django_user_model):
    user = django_user_model.objects.create_user("student")
    grant_experimenter_role(django_user_model.objects.filter(pk=user.pk))
    return django_user_model.objects.get(pk=user.pk)


@pytest.fixture
def student_client(student):
    client = Client()
    client.force_login(student)
    return client


@pytest.fixture
def submit():
    """Return a function that gets the settings form and posts it with some fields overridden."""

    def submit(client, query="?preset=xor", **overrides):
        url = f"/admin/evolution/run/add/{query}"
        context = client.get(url).context
        fields = {
            field.html_name: field.value()
            for field in [*context["form"], *context["settings_form"]]
        }
        data = {
            name: value
            for name, value in fields.items()
            if value is not None and value is not False
        }
        return client.post(url, data | overrides)

    return submit
