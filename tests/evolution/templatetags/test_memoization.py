import pytest
from django.template import Context, Engine, TemplateSyntaxError

from evolution.models import Run
from evolution.templatetags import memoization
from evolution.web.summary import RunSummary
from tests.support.records import add_champion, make_run

PARENT_SOURCE = "{% memoize row=row %}{% block cell %}{% endblock %}{% endmemoize %}"


def compile_template(source):
    loader = ("django.template.loaders.locmem.Loader", {"parent": PARENT_SOURCE})
    loaders = [("django.template.loaders.cached.Loader", [loader])]
    return Engine(builtins=[memoization.__name__], loaders=loaders).from_string(source)


def compile_body(body):
    """Return a function that renders `body`, memoized on the variable "row"."""
    template = compile_template(f"{{% memoize row=row %}}{body}{{% endmemoize %}}")
    return lambda row, **variables: template.render(Context({"row": row, **variables}))


def test_body_is_rendered_once_per_value_until_the_cache_is_full(monkeypatch):
    monkeypatch.setattr(memoization, "MAX_FRAGMENT_COUNT", 2)
    rendered_rows = []

    class Row(str):
        def record_render(self):
            rendered_rows.append(self)
            return self

    render = compile_body("{{ row.record_render }}")
    assert [render(Row(text)) for text in "<<b<c<"] == ["&lt;", "&lt;", "b", "&lt;", "c", "&lt;"]
    assert "".join(rendered_rows) == "<bc<"


def test_body_sees_no_variable_outside_its_key():
    assert compile_body("{{ row }}{{ user }}")(1, user="ada") == "1"


@pytest.mark.django_db
def test_changed_field_of_a_nested_model_changes_the_output():
    run = make_run()
    add_champion(run)
    render = compile_body("{{ row.run.curve }} {{ row.run.champion.links }}")
    run.curve, run.champion.links = [1], 5
    summary = RunSummary(run, "finished", "", "")
    assert render(summary) == "[1] 5"
    run.curve.append(2)
    assert render(summary) == "[1, 2] 5"
    run.champion.links = 6
    assert render(summary) == "[1, 2] 6"


@pytest.mark.django_db
def test_query_in_the_body_raises():
    make_run(name="deferred")
    with pytest.raises(RuntimeError, match="must not query"):
        compile_body("{{ row.name }}")(Run.objects.defer("name").get())


def test_child_templates_do_not_share_fragments():
    source = "{% extends 'parent' %}{% block cell %}TEXT{% endblock %}"
    first = compile_template(source.replace("TEXT", "first"))
    second = first.engine.from_string(source.replace("TEXT", "second"))
    assert [each.render(Context({"row": 1})) for each in (first, second)] == ["first", "second"]


def test_positional_argument_is_rejected():
    with pytest.raises(TemplateSyntaxError, match="name=value"):
        compile_template("{% memoize row %}{% endmemoize %}")
