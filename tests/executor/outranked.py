from railwright.executor.priority import Priority, Rank


class AlwaysOutranked(Priority):
    """As when new pods keep coming."""

    def outranks(self, rank=Rank.ROUTINE):
        return rank is not Rank.RELEASE
