"""Wires the layers together into the operator, the demo and the commands' work."""
