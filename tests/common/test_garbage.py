import gc
import weakref

import pytest

from railwright.common.garbage import uncollected


class Cycle:
    def __init__(self):
        self.itself = self


def test_nothing_is_collected_meanwhile_and_nothing_leaks_after_an_error():
    with pytest.raises(ValueError, match="bad input"), uncollected():  # noqa: PT012
        garbage = weakref.ref(Cycle())
        assert len([[] for _ in range(2 * gc.get_threshold()[0])])
        assert garbage()
        raise ValueError("bad input")
    assert gc.isenabled()
    gc.collect()
    assert garbage() is None
