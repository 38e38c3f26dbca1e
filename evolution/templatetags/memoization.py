"""`{% memoize %}`: reuse a table row's HTML for as long as its data stay the same."""

from collections.abc import Hashable
from dataclasses import fields, is_dataclass
from typing import Any, NoReturn, cast

from django import template
from django.db import connection
from django.db.models import Model
from django.template.base import FilterExpression, NodeList, Parser, Token, token_kwargs
from django.template.loader_tags import BLOCK_CONTEXT_KEY, BlockNode

register = template.Library()

# For each `{% memoize %}` tag in a template.
MAX_FRAGMENT_COUNT = 1000


@register.tag("memoize")
def parse_memoize(parser: Parser, token: Token) -> "MemoizeNode":
    """Parse `{% memoize name=value ... %}...{% endmemoize %}`."""
    arguments = token.split_contents()[1:]
    variables = token_kwargs(arguments, parser)
    if arguments:
        raise template.TemplateSyntaxError(f"memoize takes only name=value, got {arguments[0]!r}.")
    nodelist = parser.parse(["endmemoize"])
    parser.delete_first_token()
    return MemoizeNode(variables, nodelist)


class MemoizeNode(template.Node):
    """Caches its body's output, with the contents of `variables` as the key.

    The body sees no other variable and may not query the database. So its output is neither stale
    nor another visitor's, and no process has to invalidate it. The body must not read the clock.
    """

    def __init__(self, variables: dict[str, FilterExpression], nodelist: NodeList) -> None:
        self.variables = variables
        self.nodelist = nodelist
        blocks = cast("list[BlockNode]", nodelist.get_nodes_by_type(BlockNode))
        self.block_names = [block.name for block in blocks]
        self.fragments: dict[Hashable, str] = {}

    def render(self, context: template.Context) -> str:
        values = {name: variable.resolve(context) for name, variable in self.variables.items()}
        # Each child template may override the body's blocks in its own way.
        overrides = context.render_context.get(BLOCK_CONTEXT_KEY)
        blocks = [overrides.get_block(name) for name in self.block_names] if overrides else []
        key = (*blocks, *map(_build_key, values.values()))
        if (fragment := self.fragments.get(key)) is None:
            with connection.execute_wrapper(_reject_query):
                fragment = self.nodelist.render(context.new(values))
            if len(self.fragments) >= MAX_FRAGMENT_COUNT:
                self.fragments.clear()
            self.fragments[key] = fragment
        return fragment


def _build_key(value: Any, parent_ids: tuple[int, ...] = ()) -> Hashable:
    """Return a snapshot of `value`. Any other type than these must be hashable and immutable."""
    if isinstance(value, Model):
        # Related instances may refer to each other.
        if id(value) in parent_ids:
            return parent_ids.index(id(value))
        loaded_fields = [item for item in vars(value).items() if item[0] != "_state"]
        related = value._state.fields_cache.values()
        return repr(loaded_fields), *(
            _build_key(each, (*parent_ids, id(value))) for each in related
        )
    if is_dataclass(value):
        return tuple(_build_key(getattr(value, field.name)) for field in fields(value))
    if isinstance(value, dict | list):
        return repr(value)
    return cast(Hashable, (type(value), value))


def _reject_query(execute: Any, sql: str, *_: Any) -> NoReturn:
    raise RuntimeError(f"The body of memoize must not query the database, got: {sql}")
