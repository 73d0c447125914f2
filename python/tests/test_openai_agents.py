import asyncio
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Literal

import pytest
from agents import Agent, Runner, flush_traces, function_tool, set_tracing_disabled, trace
from agents.tracing.processors import default_exporter
from pydantic import BaseModel

from cuecard import Cuecard
from cuecard.openai_agents import use_prompt

set_tracing_disabled(True)


class Grade(BaseModel):
    verdict: Literal["pass", "fail"]


@function_tool
def weather() -> str:
    return "Say sunny"


def test_the_sdk_runs_stored_prompts(admin):
    async def main():
        live = Agent(name="a", **use_prompt("support/reply", {"user_name": "Ada"}))
        result = await Runner.run(live, "Hi")
        assert result.final_output == "You help Ada."

        staged = Agent(name="a", **use_prompt("support/reply@staging", lambda user: {"user_name": user}))
        streamed = Runner.run_streamed(staged, "Hi", context="Bo")
        async for _ in streamed.stream_events():
            pass
        assert streamed.final_output == "You assist Bo."

        assert (await Runner.run(live.clone(tools=[weather]), "Hi")).final_output == "sunny"
        typed = Agent(name="a", output_type=Grade, **use_prompt("grader@1"))
        assert (await Runner.run(typed, "Say {verdict: 'pass'}")).final_output == Grade(verdict="pass")
        return result.raw_responses[-1].request_id

    run_id = asyncio.run(main())
    with Cuecard() as client:
        client.feedback(run_id, {"correct": 1})
    stored = admin.get("/runs/get", params={"id": run_id}).json()
    assert (stored["prompt"]["name"], len(stored["feedback"])) == ("support/reply", 1)


@pytest.fixture
def trace_keys(monkeypatch):
    """Turns tracing on, with a local server in place of OpenAI's. It lists the key of each request."""
    keys = []

    class Ingest(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            keys.append(self.headers["authorization"])
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Ingest) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(default_exporter(), "endpoint", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(default_exporter(), "api_key", None)
        set_tracing_disabled(False)
        yield keys
        set_tracing_disabled(True)
        flush_traces()
        server.shutdown()


@pytest.mark.filterwarnings("ignore:Tracing is off")
@pytest.mark.parametrize("is_cuecard_key", [True, False])
def test_traces_never_carry_a_cuecard_key(admin, trace_keys, monkeypatch, is_cuecard_key):
    monkeypatch.setenv("OPENAI_API_KEY", os.environ["CUECARD_KEY"] if is_cuecard_key else "sk-own")
    use_prompt("grader")
    with trace("A run"):
        pass
    flush_traces()
    assert set(trace_keys) == (set() if is_cuecard_key else {"Bearer sk-own"})
