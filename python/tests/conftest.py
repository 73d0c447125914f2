"""A real Cuecard server from this checkout's build, in front of a simulated provider."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

ADMIN_KEY = "an-admin-key-that-is-only-for-tests"
PROGRAM = Path(__file__).parents[2] / "dist/cli/main.js"
hung_up = threading.Event()


class Provider(BaseHTTPRequestHandler):
    """Speaks Chat Completions. It repeats the system text, or whatever follows "Say" in the input."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        system, last = request["messages"][0]["content"], request["messages"][-1]
        message = {"role": "assistant", "content": last["content"][4:] if last["content"][:4] == "Say " else system}
        if request.get("tools") and last["role"] != "tool":
            call = {"index": 0, "id": "call_1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
        finish = "tool_calls" if "tool_calls" in message else "stop"

        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if request.get("stream") else "application/json")
        self.end_headers()
        if not request.get("stream"):
            self.wfile.write(json.dumps({"choices": [{"message": message, "finish_reason": finish}]}).encode())
            return
        self.send_chunk(message, None)
        if last["content"] == "Hang":
            self.rfile.read(1)
            hung_up.set()
        elif last["content"] != "Break":
            self.send_chunk({}, finish)
            self.wfile.write(b"data: [DONE]\n\n")

    def send_chunk(self, delta, finish):
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider_hung_up():
    hung_up.clear()
    return hung_up


@pytest.fixture(scope="session")
def admin(tmp_path_factory):
    """The server's API, with an admin's key. CUECARD_URL and CUECARD_KEY give the tests an app's."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as provider, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        env = {
            "PATH": os.environ["PATH"],
            "CUECARD_ADMIN_KEY": ADMIN_KEY,
            "CUECARD_CACHE_DIR": str(tmp_path_factory.mktemp("cache")),
            "CUECARD_MODEL": "compatible/echo",
            "CUECARD_COMPATIBLE_BASE_URL": f"http://127.0.0.1:{provider.server_port}/v1",
        }
        command = ["node", PROGRAM, "serve", "--store", ":memory:", "--port", "0", "--json"]
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = next(line for line in server.stdout if '"url"' in line).split('"')[3]
                with httpx.Client(base_url=f"{url}/api", headers={"authorization": f"Bearer {ADMIN_KEY}"}) as api:
                    patch.setenv("CUECARD_URL", url)
                    patch.setenv("CUECARD_KEY", fill(api))
                    yield api
            finally:
                server.terminate()
                provider.shutdown()


def fill(api):
    def post(path, **fields):
        return api.post(path, json=fields).raise_for_status().json()

    for template in ["You help {{user_name}}.", "You assist {{user_name}}."]:
        post("/prompts/save", prompt={"name": "support/reply", "template": template})
    post("/prompts/promote", name="support/reply", version=2, label="staging")
    post("/prompts/save", prompt={"name": "grader", "template": "You grade.", "bind": {"agentType": "evaluator"}})
    tools = [{"name": "weather", "parameters": {"type": "object", "properties": {}}}]
    post("/prompts/save", prompt={"name": "forecast", "template": "You forecast.", "tools": tools})
    post("/agents/save", agent={"name": "Grader", "type": "evaluator"})
    return post("/keys", name="app", role="app")["secret"]
