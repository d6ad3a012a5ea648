"""Configuration templates, which add a site's own CONFIG_DB entries."""

from typing import Annotated

from pydantic import AfterValidator, Field

from railwright.api.base import Label, Model
from railwright.api.constraints import invalid
from railwright.api.layout import Role


def _compiles(source: str) -> str:
    from railwright.api import template_sandbox

    try:
        template_sandbox.compiled(source)
    except template_sandbox.TemplateError as error:
        raise invalid(error.problem, error.hint) from None
    return source


Template = Annotated[str, Field(min_length=1, max_length=32768), AfterValidator(_compiles)]


class ConfigTemplate(Model):
    name: Label
    """The template's name in messages."""
    roles: list[Role] = Field(default=[], max_length=4)
    """The roles of the switches that it applies to. Defaults to all."""
    template: Template
    """Sandboxed Jinja2 that produces YAML: tables, their entries, and the fields to set."""
