"""What is sent, and what a reply means. Nothing here does I/O, so that both clients can share it."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic

import httpx
from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticSerializationError, to_json
from typing_extensions import TypeAliasType, TypeVar

from . import types
from .errors import FROM_SERVER, AccessError, CuecardError, InputError, LimitError, OutputError, TransportError
from .types import PartialEvent, ReaskEvent, StartEvent, TextEvent, ToolCallEvent

T = TypeVar("T", bound=BaseModel, default=Any)
Output = TypeAliasType("Output", type[T] | Mapping[str, Any] | None, type_params=(T,))


class Run(types.Run, Generic[T]):
    """A run that succeeded."""

    output: T = None  # type: ignore[assignment]
    """An instance of the model that was given as `output`, else text or JSON. None if there are `tool_calls`."""


class DoneEvent(types.DoneEvent, Generic[T]):
    """A stream's last event, and the only one whose output has been checked."""

    run: Run[T]


Event = TypeAliasType(
    "Event", StartEvent | TextEvent | PartialEvent | ReaskEvent | ToolCallEvent | DoneEvent[T], type_params=(T,)
)
PLAIN_EVENTS: Mapping[str, type[StartEvent | TextEvent | PartialEvent | ReaskEvent | ToolCallEvent]] = {
    "start": StartEvent,
    "text": TextEvent,
    "partial": PartialEvent,
    "reask": ReaskEvent,
    "tool-call": ToolCallEvent,
}


def has_validator(node: object) -> bool:
    """Whether a Pydantic core schema runs Python code, which its JSON Schema cannot show."""
    if isinstance(node, dict):
        runs_code = str(node.get("type")).startswith("function-") or "post_init" in node
        return runs_code or has_validator(list(node.values()))
    return isinstance(node, list | tuple) and any(has_validator(part) for part in node)


class Server:
    """A server's address and key, and the requests for it."""

    def __init__(self, url: str | None, key: str | None) -> None:
        url = url or os.environ.get("CUECARD_URL") or "http://127.0.0.1:4983"
        # CUECARD_URL may be a database's, with its password, so the message does not repeat it.
        if not re.match(r"https?://[^\s/@]+(/\S*)?$", url, re.IGNORECASE):
            raise InputError("The address must be that of `cuecard serve`, as in https://host.", code="invalid_input")
        self.url = re.sub(r"(/api|/v1)?/*$", "", url)
        self.key = (key or os.environ.get("CUECARD_KEY", "")).strip()
        if not self.key or not self.key.isprintable():
            raise AccessError("Pass a key, on one line, or set CUECARD_KEY.", code="unauthorized")

    def call(self, path: str, input: object, output: Output[T], options: Mapping[str, object]) -> dict[str, Any]:
        refined = None
        if isinstance(output, type) and issubclass(output, BaseModel):
            schema: object = output.model_json_schema()
            refined = has_validator(output.__pydantic_core_schema__) or None
        elif output is None or isinstance(output, Mapping):
            schema = output
        else:
            message = (
                "`output` must be a Pydantic model or a JSON Schema. Wrap another type, as in RootModel[list[int]]."
            )
            raise InputError(message, code="invalid_input")
        return self.post(path, {**options, "input": input, "output": schema, "refined": refined})

    def feedback(self, run_id: str, metrics: Mapping[str, float], comment: str | None) -> dict[str, Any]:
        return self.post("feedback", types.Feedback(run_id=run_id, metrics=metrics, comment=comment))

    def complaint(self, error: OutputError) -> dict[str, Any] | None:
        """The feedback for an answer that Pydantic rejected, which the server has recorded as a success."""
        cause = error.__cause__
        if not isinstance(cause, ValidationError) or not error.run_id:
            return None
        # A validator's message and a dictionary's keys may quote the answer, so only the kinds of error are sent.
        kinds = ", ".join(sorted({issue["type"] for issue in cause.errors()}))
        return self.feedback(error.run_id, {"pydantic": 0}, f"{cause.title} rejected the answer: {kinds}")

    def post(self, path: str, fields: Mapping[str, object]) -> dict[str, Any]:
        """The arguments for httpx. Only the fields' own names are respelt, never a variable's."""
        try:
            body = {to_camel(name): as_received(value) for name, value in fields.items() if value is not None}
            content = to_json(body, by_alias=True, fallback=as_dict)
        except PydanticSerializationError as error:
            raise InputError(f"The arguments must be plain data: {error}", code="invalid_input") from error
        headers = {b"authorization": f"Bearer {self.key}".encode(), b"content-type": b"application/json"}
        return {"method": "POST", "url": f"{self.url}/api/{path}", "headers": headers, "content": content}

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Turns the failures of the network, and a reply of the wrong shape, into `TransportError`."""
        try:
            yield
        except httpx.RequestError as error:
            message = f"The server at {self.url} gave no whole answer: {error!r}. Check its address, and that it runs."
            raise TransportError(message, code="store_unreachable", fault="store", retryable=True) from error
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError) as error:
            message = f"{self.url} did not answer as this release of Cuecard does. Check its address and its version."
            raise TransportError(message, code="store_failed", fault="store") from error


def as_received(value: object) -> object:
    """Messages from an earlier run go back as they came, without the None of each field that they lacked."""
    if isinstance(value, list | tuple):
        return [as_received(item) for item in value]
    return value.model_dump(by_alias=True, exclude_unset=True) if isinstance(value, types.Reply) else value


def as_dict(value: object) -> dict[object, object]:
    if isinstance(value, Mapping):
        return dict(value)
    raise PydanticSerializationError(f"JSON cannot hold a {type(value).__name__}.")


def read_reply(response: httpx.Response) -> Any:
    """A reply's JSON, or the error that it stands for."""
    status = response.status_code
    if response.is_success:
        return None if status == httpx.codes.NO_CONTENT else response.json()
    try:
        raise read_error(response.json(), status)
    except ValueError:
        message = f"{response.url} answered with status {status}, but not as a Cuecard server does."
    if status == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
        raise LimitError(message, code="limit_exceeded", status=status)
    busy = response.is_server_error or status in (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS)
    code = "store_unreachable" if busy else "store_failed"
    raise TransportError(message, code=code, fault="store", retryable=busy, status=status)


def read_error(body: Any, status: int | None = None) -> CuecardError:
    error = types.Failure.model_validate(body).error
    details = body["error"]
    facts = error.model_dump(include={"code", "fault", "retryable"})
    kind = FROM_SERVER.get(error.name, CuecardError)
    return kind(error.message, **facts, run_id=details.get("runId"), status=status, details=details)


def read_run(body: Any, output: Output[T]) -> Run[T]:
    run: Run[T] = Run[Any].model_validate(body)
    if isinstance(output, type) and not run.tool_calls:
        try:
            # As JSON, since a strict model takes a date or an enum from text only there.
            run.output = output.model_validate_json(json.dumps(run.output))
        except ValidationError as error:
            message = f"The answer fits the schema, but {output.__name__} rejects it: {error}"
            raise OutputError(message, code="invalid_output", fault="model", run_id=run.id) from error
    return run


class EventReader(Generic[T]):
    """Reads a run's server-sent events, from bytes in pieces of any size."""

    def __init__(self, output: Output[T]) -> None:
        self.output = output
        self.line = bytearray()
        self.run_id: str | None = None
        self.done = False

    def feed(self, chunk: bytes) -> Iterator[Event[T]]:
        # httpx's own lines also end at characters such as U+2028, which JSON may hold as they are.
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            line, self.line = self.line + end, bytearray()
            if line.startswith(b"data:"):
                yield from self.read(json.loads(line[5:]))
        self.line += rest

    def read(self, body: dict[str, Any]) -> Iterator[Event[T]]:
        """A type of event that a newer server adds is skipped."""
        kind = body.get("type", "")
        if kind == "error":
            raise read_error(body)
        if kind == "start":
            self.run_id = body.get("id")
        if kind == "done":
            self.done = True
            yield DoneEvent[Any].model_construct(type="done", run=read_run(body.get("run"), self.output))
        elif kind in PLAIN_EVENTS:
            yield PLAIN_EVENTS[kind].model_validate(body)

    @contextmanager
    def until_done(self) -> Iterator[None]:
        """Raises if the stream ends or breaks before its last event."""
        cause = None
        try:
            yield
        except httpx.RequestError as error:
            cause = error
        if not self.done:
            message = "The stream ended before the run did, so its text is incomplete. Try again."
            raise TransportError(
                message, code="stream_cut", fault="store", retryable=True, run_id=self.run_id
            ) from cause
