"""A site's own CONFIG_DB entries, as a template."""

from railwright.api.base import Label, Model


class Overlay(Model):
    name: Label
    """What messages call it."""
