"""Keeps Python's garbage collector from searching a large fabric, in which it finds nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Pauses the collector while long-lived objects are made, and then counts them as old."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # Together these move every object to the oldest generation, without visiting any.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
