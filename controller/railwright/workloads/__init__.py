"""Reads what each kind of job requests from its manifest."""
