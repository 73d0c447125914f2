"""The two clients. They differ only in how they wait."""

from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, aclosing, asynccontextmanager, closing, contextmanager, suppress
from typing import Self, Unpack

import httpx

from ._protocol import Event, EventReader, Output, Run, Server, T, read_reply, read_run
from .errors import OutputError
from .types import CallOptions, Rendered

# A server is silent until the model has answered, which with its retries can take minutes.
TIMEOUT = httpx.Timeout(900, connect=5)


class Cuecard:
    """A client for `cuecard serve`. Make one for a process, and share it between threads.

    `url` and `key` default to CUECARD_URL and CUECARD_KEY. Give `http` for your own timeouts, proxy or certificates.
    """

    def __init__(self, url: str | None = None, *, key: str | None = None, http: httpx.Client | None = None) -> None:
        self._server = Server(url, key)
        self._http = http or httpx.Client(timeout=TIMEOUT)
        self._owns_http = http is None

    def render(self, input: object = None, *, output: Output[T] = None, **options: Unpack[CallOptions]) -> Rendered:
        """What `run` would send, with no model call and no record."""
        with self._server.answering():
            response = self._http.request(**self._server.call("render", input, output, options))
            return Rendered.model_validate(read_reply(response))

    def run(self, input: object = None, *, output: Output[T] = None, **options: Unpack[CallOptions]) -> Run[T]:
        """Runs an `agent` or a `prompt` on text, messages or data. `output` is a Pydantic model or a JSON Schema."""
        with self._server.answering(), self._reporting_rejections():
            response = self._http.request(**self._server.call("run", input, output, options))
            return read_run(read_reply(response), output)

    @contextmanager
    def stream(
        self, input: object = None, *, output: Output[T] = None, **options: Unpack[CallOptions]
    ) -> Generator[Iterator[Event[T]]]:
        """Like `run`, as events that end with `done` or raise. Leaving the `with` block stops the model."""

        def events() -> Generator[Event[T]]:
            reader = EventReader(output)
            with self._server.answering(), self._reporting_rejections(), reader.until_done():
                for chunk in response.iter_bytes():
                    yield from reader.feed(chunk)

        request = self._server.call("run/stream", input, output, options)
        with ExitStack() as stack:
            with self._server.answering():
                response = stack.enter_context(self._http.stream(**request))
                if not response.is_success:
                    response.read()
                    read_reply(response)
            yield stack.enter_context(closing(events()))

    def feedback(self, run_id: str, metrics: Mapping[str, float], *, comment: str | None = None) -> None:
        """Scores a run, from 0 to 1 or with a boolean for each metric."""
        with self._server.answering():
            read_reply(self._http.request(**self._server.feedback(run_id, metrics, comment)))

    @contextmanager
    def _reporting_rejections(self) -> Generator[None]:
        try:
            yield
        except OutputError as error:
            if request := self._server.complaint(error):
                with suppress(httpx.RequestError):
                    self._http.request(**request)
            raise

    def close(self) -> None:
        """Closes its connections. A client that was given as `http` stays open."""
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncCuecard:
    """`Cuecard` for async code. Cancelling a call stops the model."""

    def __init__(
        self, url: str | None = None, *, key: str | None = None, http: httpx.AsyncClient | None = None
    ) -> None:
        self._server = Server(url, key)
        self._http = http or httpx.AsyncClient(timeout=TIMEOUT)
        self._owns_http = http is None

    async def render(
        self, input: object = None, *, output: Output[T] = None, **options: Unpack[CallOptions]
    ) -> Rendered:
        """See `Cuecard.render`."""
        with self._server.answering():
            response = await self._http.request(**self._server.call("render", input, output, options))
            return Rendered.model_validate(read_reply(response))

    async def run(self, input: object = None, *, output: Output[T] = None, **options: Unpack[CallOptions]) -> Run[T]:
        """See `Cuecard.run`."""
        with self._server.answering():
            response = await self._http.request(**self._server.call("run", input, output, options))
            async with self._reporting_rejections():
                return read_run(read_reply(response), output)

    @asynccontextmanager
    async def stream(
        self, input: object = None, *, output: Output[T] = None, **options: Unpack[CallOptions]
    ) -> AsyncGenerator[AsyncIterator[Event[T]]]:
        """See `Cuecard.stream`."""

        async def events() -> AsyncGenerator[Event[T]]:
            reader = EventReader(output)
            with self._server.answering(), reader.until_done():
                async with self._reporting_rejections():
                    async for chunk in response.aiter_bytes():
                        for event in reader.feed(chunk):
                            yield event

        request = self._server.call("run/stream", input, output, options)
        async with AsyncExitStack() as stack:
            with self._server.answering():
                response = await stack.enter_async_context(self._http.stream(**request))
                if not response.is_success:
                    await response.aread()
                    read_reply(response)
            yield await stack.enter_async_context(aclosing(events()))

    async def feedback(self, run_id: str, metrics: Mapping[str, float], *, comment: str | None = None) -> None:
        """See `Cuecard.feedback`."""
        with self._server.answering():
            read_reply(await self._http.request(**self._server.feedback(run_id, metrics, comment)))

    @asynccontextmanager
    async def _reporting_rejections(self) -> AsyncGenerator[None]:
        try:
            yield
        except OutputError as error:
            if request := self._server.complaint(error):
                with suppress(httpx.RequestError):
                    await self._http.request(**request)
            raise

    async def close(self) -> None:
        """See `Cuecard.close`."""
        if self._owns_http:
            await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
