"""Stored prompts for the OpenAI Agents SDK. It needs the extra `cuecard[agents]`."""

import warnings
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypedDict

from agents import (
    DynamicPromptFunction,
    GenerateDynamicPromptData,
    Model,
    OpenAIResponsesModel,
    Prompt,
    set_tracing_disabled,
)
from agents.tracing.processors import default_exporter
from openai import AsyncOpenAI
from pydantic_core import to_jsonable_python

from ._protocol import Server, as_dict


class AgentArguments(TypedDict):
    prompt: DynamicPromptFunction
    model: Model


def use_prompt(
    ref: str,
    variables: Mapping[str, object] | Callable[[Any], Mapping[str, object]] | None = None,
    *,
    url: str | None = None,
    key: str | None = None,
) -> AgentArguments:
    """An agent's `prompt`, with the `model` that sends it to Cuecard's gateway instead of OpenAI.

    `ref` is `name`, `name@3` or `name@staging`. `variables` may be a function of the run's context.

        Agent(name="Support", **use_prompt("support/reply", lambda user: {"customer": user.name}))
    """
    server = Server(url, key)
    _keep_key_from_openai(server.key)

    def prompt(data: GenerateDynamicPromptData) -> Prompt:
        values = variables(data.context.context) if callable(variables) else variables
        return {"id": ref.partition("@")[0], "variables": to_jsonable_python(values or {}, fallback=as_dict)}

    # The SDK's prompt has no place for a label, so the model's name carries the whole reference.
    return {"prompt": prompt, "model": OpenAIResponsesModel(f"prompt/{ref}", _gateway(server.url, server.key))}


def _keep_key_from_openai(key: str) -> None:
    """The SDK sends traces to OpenAI, whatever its base URL, with OPENAI_API_KEY. That may be a Cuecard key."""
    tracing_key = (default_exporter().api_key or "").strip()
    if tracing_key == key or tracing_key.startswith("cue_"):
        set_tracing_disabled(True)
        warnings.warn(
            "Tracing is off, since it would send your Cuecard key and your users' text to OpenAI. "
            "To have traces, pass that key as CUECARD_KEY, and not as OPENAI_API_KEY.",
            stacklevel=3,
        )


@cache
def _gateway(url: str, key: str) -> AsyncOpenAI:
    """One pool of connections for a server, however many agents are made."""
    return AsyncOpenAI(base_url=f"{url}/v1", api_key=key)
