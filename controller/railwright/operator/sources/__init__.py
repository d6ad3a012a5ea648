"""Turns pods and nodes into the jobs that use a fabric."""
