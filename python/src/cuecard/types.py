"""The API's types. generate_types.py writes them from the OpenAPI document: run it instead of editing."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field


class Reply(BaseModel):
    """It also keeps the fields that are not listed, such as what a provider needs back on a message's next turn."""

    model_config = ConfigDict(extra="allow", validate_by_name=True, protected_namespaces=())


class CallOptions(TypedDict, total=False):
    agent: str | None
    prompt: Any
    """A reference {id, version?, label?, variables?}, or text such as name@3."""
    draft: Mapping[str, Any] | None
    """An unsaved prompt. It needs an editor key."""
    context: Mapping[str, Any] | None
    """The template's variables, by name."""
    history: Sequence[Any] | None
    environment: str | None
    """Try the call as this environment resolves it. It needs an editor key."""
    tenant: str | None
    domain: str | None
    framework: str | None
    unit: str | None
    session_id: str | None
    tags: Mapping[str, Any] | None
    """Names and values to store with the run."""
    model: str | Sequence[str] | None
    settings: Mapping[str, Any] | None
    """Merged over the stored ones."""
    instructions: str | None
    examples: bool | None
    source: Literal["live", "eval", "judge", "shadow", "playground"] | None


class Feedback(TypedDict, total=False):
    run_id: str | None
    metrics: Mapping[str, Any] | None
    comment: str | None


class UsedPrompt(Reply):
    name: str
    version: int
    hash: str
    reason: Literal["reference", "default", "agent", "type", "fallback"]


class MessageContentItem(Reply):
    type: str
    text: str | None = None
    url: str | None = None


class ToolCall(Reply):
    id: str
    name: str
    arguments: str


class Message(Reply):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | list[MessageContentItem]
    tool_calls: list[ToolCall] | None = Field(default=None, alias="toolCalls")
    tool_call_id: str | None = Field(default=None, alias="toolCallId")
    tool_name: str | None = Field(default=None, alias="toolName")
    is_error: bool | None = Field(default=None, alias="isError")


class ModelSettingsToolChoice(Reply):
    name: str


class ModelSettings(Reply):
    temperature: float | None = None
    top_p: float | None = Field(default=None, alias="topP")
    top_k: float | None = Field(default=None, alias="topK")
    max_output_tokens: float | None = Field(default=None, alias="maxOutputTokens")
    stop_sequences: list[str] | None = Field(default=None, alias="stopSequences")
    seed: float | None = None
    presence_penalty: float | None = Field(default=None, alias="presencePenalty")
    frequency_penalty: float | None = Field(default=None, alias="frequencyPenalty")
    reasoning_effort: str | None = Field(default=None, alias="reasoningEffort")
    tool_choice: Literal["auto", "none", "required"] | ModelSettingsToolChoice | None = Field(default=None, alias="toolChoice")
    provider_options: dict[str, Any] | None = Field(default=None, alias="providerOptions")


class RenderedToolsItem(Reply):
    name: str
    description: str | None = None
    parameters: Any


class Rendered(Reply):
    prompt: UsedPrompt
    messages: list[Message]
    model: str | list[str] | None = None
    settings: ModelSettings
    output: Any = None
    tools: list[RenderedToolsItem] | None = None


class Repair(Reply):
    kind: str
    path: str


class Usage(Reply):
    input_tokens: int | None = Field(alias="inputTokens")
    output_tokens: int | None = Field(alias="outputTokens")
    total_tokens: int | None = Field(alias="totalTokens")
    cache_read_tokens: int | None = Field(alias="cacheReadTokens")
    cache_write_tokens: int | None = Field(alias="cacheWriteTokens")
    reasoning_tokens: int | None = Field(alias="reasoningTokens")


class AttemptIssuesItem(Reply):
    kind: str
    path: str
    message: str


class AttemptToolCallsItem(Reply):
    id: str
    name: str
    arguments: str
    result: str | None = None
    is_error: bool | None = Field(default=None, alias="isError")
    repairs: list[Repair] | None = None


class Attempt(Reply):
    text: str
    issues: list[AttemptIssuesItem] | None = None
    tool_calls: list[AttemptToolCallsItem] | None = Field(default=None, alias="toolCalls")


class Span(Reply):
    path: str
    text: str
    kind: str


class Run(Reply):
    id: str
    simulated: bool
    outcome: Literal["clean", "repaired", "reasked", "failed"]
    repairs: list[Repair]
    retry_count: int = Field(alias="retryCount")
    usage: Usage
    cost: float | None
    latency_ms: float = Field(alias="latencyMs")
    confidence: float | None
    confidence_source: Literal["application", "logprobs", "field"] | None = Field(alias="confidenceSource")
    prompt: UsedPrompt
    model: str
    fallbacks: list[str]
    output: Any = None
    json_: Any = Field(default=None, alias="json")
    text: str
    attempts: list[Attempt]
    messages: list[Message]
    turns: list[Message]
    history: list[Message]
    ungrounded: list[Span]
    tool_calls: list[ToolCall] = Field(alias="toolCalls")


class StartEvent(Reply):
    type: Literal["start"]
    id: str
    prompt: UsedPrompt
    model: str
    messages: list[Message]


class TextEvent(Reply):
    type: Literal["text"]
    text: str


class PartialEvent(Reply):
    """The output so far. It has not been checked."""

    type: Literal["partial"]
    partial: Any


class ReaskEventIssuesItem(Reply):
    kind: str
    path: str
    message: str


class ReaskEvent(Reply):
    """The text and partials so far are void, and a new reply follows."""

    type: Literal["reask"]
    issues: list[ReaskEventIssuesItem]


class ToolCallEvent(Reply):
    type: Literal["tool-call"]
    call: ToolCall


class DoneEvent(Reply):
    type: Literal["done"]
    run: Run


class FailureError(Reply):
    code: str
    fault: Literal["caller", "prompt", "model", "store"]
    message: str
    name: str
    retryable: bool


class Failure(Reply):
    error: FailureError
