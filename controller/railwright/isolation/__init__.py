"""Keeps owners apart: one interface, and the back ends that implement it."""
