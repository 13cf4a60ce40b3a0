"""The Jinja2 environment of every HTML page. A page loads nothing and runs nothing."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gitmeter.output import formatting


@cache
def get_template_environment() -> Environment:
    """Return the environment for templates/, with autoescaping and the number formatters."""
    environment = Environment(
        loader=PackageLoader("gitmeter.output"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(
        compact_number=formatting.format_compact_number,
        exact_number=formatting.format_exact_number,
        percentage=formatting.format_percentage,
        dollars=formatting.format_dollars,
        cost=formatting.format_cost,
        join_lines=_join_markup_lines,
    )
    return environment


def render_template(template_name: str, /, **variables: object) -> str:
    return get_template_environment().get_template(template_name).render(variables)


def _join_markup_lines(markup: Markup) -> Markup:
    """Remove a template's line breaks and indentation, which are visible between inline tags."""
    return Markup().join(line.strip() for line in markup.split("\n"))
