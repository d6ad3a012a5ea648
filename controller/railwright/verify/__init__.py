"""Proves isolation, lossless QoS and routing from CONFIG_DB, independently of the compiler.

Start at `proof.py`. `model/` reads a switch; `isolation/`, `lossless/` and `transport/` check it.
"""
