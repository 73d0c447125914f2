"""The errors that the client raises. Those from the server have the names that they have in TypeScript."""

from collections.abc import Mapping
from typing import Any


class CuecardError(Exception):
    """The base of them all. Read `code` and `retryable`, not the message."""

    def __init__(
        self,
        message: str,
        *,
        code: str = "failed",
        fault: str = "caller",
        retryable: bool = False,
        run_id: str | None = None,
        status: int | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.fault = fault
        """Who has to act: `caller`, `prompt`, `model` or `store`."""
        self.retryable = retryable
        self.run_id = run_id
        """The record of the run that this error ended, if it ended one."""
        self.status = status
        """The HTTP status. An error within a stream has none."""
        self.details = details or {}
        """All that the server said, such as a rejected output's `issues` and `attempts`."""


class InputError(CuecardError):
    """An argument is not what it has to be."""


class MissingVariablesError(InputError):
    """The prompt needs the variables in `details["variables"]`."""


class LimitError(CuecardError):
    """The request is past a limit of size or nesting."""


class AccessError(CuecardError):
    """The key is missing or revoked, its role may not do this, or it has made too many requests."""


class NotFoundError(CuecardError):
    """The prompt, version or agent does not exist, or is inactive."""


class OutputError(CuecardError):
    """No reply of the model fitted the output's schema, or your Pydantic model rejected the one that did."""


class RefusalError(CuecardError):
    """The model declined, or its provider filtered the reply."""


class ModelError(CuecardError):
    """The call to the model failed."""


class ModelTimeoutError(ModelError):
    """The model took too long."""


class StoreError(CuecardError):
    """The server could not read or write its store."""


class TransportError(CuecardError):
    """No whole answer came from a Cuecard server. The run may have taken place all the same."""


FROM_SERVER: Mapping[str, type[CuecardError]] = {
    "AccessError": AccessError,
    "FieldError": InputError,
    "InputError": InputError,
    "LimitError": LimitError,
    "MissingVariablesError": MissingVariablesError,
    "ModelError": ModelError,
    "ModelTimeoutError": ModelTimeoutError,
    "NotFoundError": NotFoundError,
    "OutputError": OutputError,
    "RefusalError": RefusalError,
    "StoreError": StoreError,
}
