"""The isolation back end in use. Everything outside this package reaches it through here."""

from railwright.isolation.acl import backend as acl
from railwright.isolation.backend import Backend

BACKEND: Backend = acl
