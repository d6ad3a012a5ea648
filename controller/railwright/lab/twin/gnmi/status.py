"""The exception that rejects a gNMI request."""

from grpc import StatusCode


class Rejected(Exception):
    """Ends the call with a gRPC status."""

    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
