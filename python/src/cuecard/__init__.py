"""A client for a Cuecard server: render, run and stream its prompts, and send feedback."""

from ._client import AsyncCuecard, Cuecard
from ._protocol import DoneEvent, Event, Run
from .errors import (
    AccessError,
    CuecardError,
    InputError,
    LimitError,
    MissingVariablesError,
    ModelError,
    ModelTimeoutError,
    NotFoundError,
    OutputError,
    RefusalError,
    StoreError,
    TransportError,
)
from .types import Message, PartialEvent, ReaskEvent, Rendered, StartEvent, TextEvent, ToolCallEvent

__all__ = [
    "AccessError",
    "AsyncCuecard",
    "Cuecard",
    "CuecardError",
    "DoneEvent",
    "Event",
    "InputError",
    "LimitError",
    "Message",
    "MissingVariablesError",
    "ModelError",
    "ModelTimeoutError",
    "NotFoundError",
    "OutputError",
    "PartialEvent",
    "ReaskEvent",
    "RefusalError",
    "Rendered",
    "Run",
    "StartEvent",
    "StoreError",
    "TextEvent",
    "ToolCallEvent",
    "TransportError",
]
