"""Allocates host ports to owners, revoking before it grants."""
