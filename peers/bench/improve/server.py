"""A Chat Completions server on loopback that counts every call."""

import json
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from typing import Any

Request = dict[str, Any]


class CountingServer(HTTPServer):
    """Answers one request at a time, from the function that has the name of the request's model."""

    def __init__(self, models: dict[str, Callable[[Request], str]]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.models = models
        self.calls = dict.fromkeys(models, 0)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: CountingServer

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.calls[request["model"]] += 1
        message = {"role": "assistant", "content": self.server.models[request["model"]](request)}
        body = json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass
