"""Reads resources from YAML files, and writes drafts of them."""
