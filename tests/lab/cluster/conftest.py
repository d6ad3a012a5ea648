from tests.k8s.conftest import namespace  # noqa: F401
