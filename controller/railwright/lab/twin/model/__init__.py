"""A compact reimplementation of SONiC's YANG validation."""

from railwright.lab.twin.model.ranks import key_rank, table_rank
from railwright.lab.twin.model.validator import Validator

__all__ = ["Validator", "key_rank", "table_rank"]
