"""Stored prompts for the OpenAI Agents SDK. It needs the extra `cuecard[agents]`."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypedDict

from agents import DynamicPromptFunction, GenerateDynamicPromptData, Model, OpenAIResponsesModel, Prompt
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

    def prompt(data: GenerateDynamicPromptData) -> Prompt:
        values = variables(data.context.context) if callable(variables) else variables
        return {"id": ref.partition("@")[0], "variables": to_jsonable_python(values or {}, fallback=as_dict)}

    # The SDK's prompt has no place for a label, so the model's name carries the whole reference.
    return {"prompt": prompt, "model": OpenAIResponsesModel(f"prompt/{ref}", _gateway(server.url, server.key))}


@cache
def _gateway(url: str, key: str) -> AsyncOpenAI:
    """One pool of connections for a server, however many agents are made."""
    return AsyncOpenAI(base_url=f"{url}/v1", api_key=key)
