"""The rules that both back ends have. Everything outside this package reaches them through here."""

from railwright.isolation.acl import backend as acl
from railwright.isolation.backend import Backend

BACKEND: Backend = acl
