import asyncio
import datetime
import json
import pickle
import random
import runpy
from contextlib import contextmanager
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from types import MappingProxyType
from typing import Literal

import httpx
import pytest
from pydantic import BaseModel, Field, field_validator

import cuecard
from cuecard import AsyncCuecard, Cuecard


class Reason(BaseModel, strict=True):
    seen_on: datetime.date = Field(alias="seenOn")


class Grade(BaseModel):
    verdict: Literal["pass", "fail"]
    reasons: list[Reason]

    @field_validator("reasons")
    @classmethod
    def some(cls, reasons):
        assert reasons, "give a reason"
        return reasons


GRADE = 'Say ```json\n{"verdict": "pass", "reasons": [{"seenOn": "2026-01-02"}],}\n```'


class Awaited:
    """Gives the async client the other's interface, so that every test runs on both."""

    def __init__(self, runner, client):
        self.wait, self.client = runner.run, client

    def __getattr__(self, name):
        return lambda *args, **options: self.wait(getattr(self.client, name)(*args, **options))

    @contextmanager
    def stream(self, *args, **options):
        async def step(events):
            return await anext(events, None)

        stream = self.client.stream(*args, **options)
        events = self.wait(stream.__aenter__())
        try:
            yield iter(lambda: self.wait(step(events)), None)
        finally:
            self.wait(stream.__aexit__(None, None, None))


@pytest.fixture(params=["sync", "async"])
def connect(request, admin):
    clients = []

    def connect(*args, reply=None, **options):
        transport = reply and httpx.MockTransport(lambda _: reply())
        if request.param == "sync":
            clients.append(Cuecard(*args, http=transport and httpx.Client(transport=transport), **options))
        else:
            http = transport and httpx.AsyncClient(transport=transport)
            clients.append(Awaited(runner, AsyncCuecard(*args, http=http, **options)))
        return clients[-1]

    with asyncio.Runner() as runner:
        yield connect
        for client in clients:
            client.close()


class Pieces(httpx.SyncByteStream, httpx.AsyncByteStream):
    """A body as a proxy might deliver it: in these pieces, and then perhaps broken off."""

    def __init__(self, pieces, error=None):
        self.pieces, self.error = pieces, error

    def __iter__(self):
        yield from self.pieces
        if self.error:
            raise self.error

    async def __aiter__(self):
        for piece in self:
            yield piece


def events_of(client, *args, **options):
    with client.stream(*args, **options) as events:
        return list(events)


def test_runs_an_agent_streams_it_and_sends_feedback(connect, admin):
    client = connect()
    run = client.run(GRADE, agent="Grader", output=Grade, unit="user-17", session_id="s1", tags={"a_b": "c"})
    assert run.output == Grade(verdict="pass", reasons=[Reason(seenOn=datetime.date(2026, 1, 2))])
    assert (run.prompt.name, run.prompt.version, run.outcome) == ("grader", 1, "repaired")
    assert type(run.prompt.version) is int

    events = events_of(client, GRADE, agent="Grader", output=Grade)
    assert (events[0].type, events[-1].type) == ("start", "done")
    assert "".join(event.text for event in events if event.type == "text") == GRADE[4:]
    assert events[-1].run.output == run.output

    client.feedback(run.id, {"is_correct": True, "tone": 0.5}, comment="Good")
    stored = admin.get("/runs/get", params={"id": run.id}).json()
    assert (stored["unit"], stored["sessionId"], stored["tags"]) == ("user-17", "s1", {"a_b": "c"})
    assert stored["feedback"] == {"is_correct": 1, "tone": 0.5}


@pytest.mark.parametrize(
    ("prompt", "verb"),
    [("support/reply", "help"), ("support/reply@staging", "assist"), ({"id": "support/reply", "version": 2}, "assist")],
)
def test_renders_a_name_with_a_slash(connect, prompt, verb):
    context = MappingProxyType({"user_name": datetime.date(2026, 1, 2)})
    messages = connect().render("Hi", prompt=prompt, context=context).messages
    assert [(m.role, m.content) for m in messages] == [("system", f"You {verb} 2026-01-02."), ("user", "Hi")]


def test_continues_a_conversation_after_a_tool_call(connect):
    client = connect()
    first = client.run("Hi", prompt="forecast", output=Grade)
    assert (first.output, first.tool_calls[0].name) == (None, "weather")
    result = {"role": "tool", "toolCallId": first.tool_calls[0].id, "content": "Say sunny"}
    assert client.run([result], prompt="forecast", history=first.history).output == "sunny"


@pytest.mark.parametrize(
    ("input", "options", "kind", "code"),
    [
        ("Hi", {"prompt": "nope"}, cuecard.NotFoundError, "prompt_not_found"),
        ("Hi", {"prompt": "support/reply"}, cuecard.MissingVariablesError, "missing_variables"),
        ("Hi", {"agent": "Grader", "untis": "a"}, cuecard.InputError, "invalid_input"),
        (object(), {"agent": "Grader"}, cuecard.InputError, "invalid_input"),
        ("Hi", {"draft": {"name": "a", "template": "b"}}, cuecard.AccessError, "forbidden"),
        ("Say no", {"agent": "Grader", "output": Grade}, cuecard.OutputError, "invalid_output"),
    ],
)
def test_raises_typed_errors(connect, input, options, kind, code):
    client = connect()
    for call in [client.run, lambda *args, **options: events_of(client, *args, **options)]:
        with pytest.raises(kind) as caught:
            call(input, **options)
        assert pickle.loads(pickle.dumps(caught.value)).code == code


def test_sends_messages_back_as_they_came(connect):
    image = {"type": "image", "url": "https://example.com/a", "mediaType": "image/png", "detail": "low"}
    turns = [{"role": "user", "content": [image]}, {"role": "assistant", "content": "A", "providerState": {"a": 1}}]
    client = connect()
    first = client.render(turns, agent="Grader").messages[1:]
    again = client.render(first, agent="Grader").messages[1:]
    assert [message.model_dump(by_alias=True, exclude_unset=True) for message in again] == turns


def test_scores_the_run_that_a_validator_rejects(connect, admin):
    client, text = connect(), 'Say {"verdict": "pass", "reasons": []}'
    with pytest.raises(cuecard.OutputError, match="give a reason") as whole:
        client.run(text, agent="Grader", output=Grade)
    with pytest.raises(cuecard.OutputError) as streamed, client.stream(text, agent="Grader", output=Grade) as events:
        list(events)
    for caught in whole, streamed:
        run = admin.get("/runs/get", params={"id": caught.value.run_id}).json()
        assert run["feedback"] == {"pydantic": 0}
        assert run["comments"] == {"pydantic": "Grade rejected the answer: assertion_error"}


def test_tells_a_shadow_of_validators_that_it_cannot_run(admin):
    for template in ["Old.", "New."]:
        admin.post("/prompts/save", json={"prompt": {"name": "shadowed", "template": template}}).raise_for_status()
    start = {"name": "shadowed", "version": 2, "shadow": True, "metric": "failure"}
    admin.post("/rollouts/start", json=start).raise_for_status()
    with Cuecard() as client:
        for output, text, refined in [(Grade, GRADE, True), (Reason, 'Say {"seenOn": "2026-01-02"}', None)]:
            run = client.run(text, prompt="shadowed", output=output)
            stored = admin.get("/runs/get", params={"id": run.id}).json()
            assert stored["content"]["setup"]["shadow"].get("refined") is refined


@pytest.mark.parametrize("output", [list[int], str, datetime.date])
def test_refuses_an_output_that_is_no_model(connect, output):
    with pytest.raises(cuecard.InputError, match="RootModel"):
        connect().run("Hi", agent="Grader", output=output)


def test_refuses_a_wrong_key_or_address(connect):
    with pytest.raises(cuecard.AccessError, match="unknown or revoked"):
        connect(key="wröng").run("Hi", agent="Grader")
    with pytest.raises(cuecard.InputError) as caught:
        connect("postgres://user:secret@db/app")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("status", "body", "retryable"),
    [(502, "<html>", True), (200, "<html>", False), (200, "{}", False), (404, "[]", False)],
)
def test_tells_another_program_from_cuecard(connect, status, body, retryable):
    with pytest.raises(cuecard.TransportError) as caught:
        connect(reply=lambda: httpx.Response(status, text=body)).run("Hi", agent="Grader")
    assert caught.value.retryable == retryable


def test_leaving_a_stream_stops_the_model(connect, provider_hung_up):
    with connect().stream("Hang", agent="Grader") as events:
        next(event for event in events if event.type == "text")
        assert not provider_hung_up.is_set()
    assert provider_hung_up.wait(20)


def test_leaves_the_callers_own_error_alone(connect):
    with pytest.raises(json.JSONDecodeError), connect().stream("Hi", agent="Grader"):
        json.loads("{")


def test_raises_when_the_model_breaks_off(connect):
    with pytest.raises(cuecard.ModelError) as caught:
        events_of(connect(), "Break", agent="Grader")
    assert (caught.value.code, caught.value.retryable) == ("model_stream_cut", True)


def test_reads_a_stream_in_any_pieces_and_raises_wherever_it_is_cut(connect, admin):
    text = "a\u2028b\u0085c\U0001f600"
    whole = admin.post("/run/stream", json={"agent": "Grader", "input": f"Say {text}"}).content
    client = connect(reply=lambda: httpx.Response(200, stream=body))
    for at in random.Random(1).sample(range(len(whole) - 2), 50):
        body = Pieces([b': keep-alive\n\ndata: {"type":"new"}\n\n', whole[:at], whole[at:]])
        assert events_of(client, agent="Grader")[-1].run.output == text
        for error in [None, httpx.ReadError("reset")]:
            body = Pieces([whole[:at]], error)
            with pytest.raises(cuecard.TransportError) as caught:
                events_of(client, agent="Grader")
            assert caught.value.code == "stream_cut"


def test_types_are_those_of_the_openapi_document(admin):
    generate = runpy.run_path(Path(__file__).parents[1] / "generate_types.py")["generate"]
    installed = files("cuecard").joinpath("types.py").read_text(encoding="utf-8")
    assert installed == generate(admin.get("/openapi.json").json()), "Run python/generate_types.py."


def test_is_marked_as_typed():
    assert files("cuecard").joinpath("py.typed").is_file()


def test_has_the_servers_version(admin):
    assert version("cuecard") == admin.get("/me").json()["version"]
