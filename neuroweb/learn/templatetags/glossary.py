"""The template tag that links a word to its glossary entry."""

from django import template
from django.urls import reverse
from django.utils.html import format_html

from neuroweb.learn.glossary import TERMS

register = template.Library()


@register.simple_tag(name="term")
def link_term(slug: str, text: str = "") -> str:
    """Link `text` to the term `slug`. The default text is `slug` with spaces for its hyphens."""
    return format_html(
        '<a class="term" href="{}#{}" title="{}">{}</a>',
        reverse("learn:glossary"),
        slug,
        TERMS[slug].definition,
        text or slug.replace("-", " "),
    )
