"""The loopback server behind `akaike serve`: the page, the function metadata and the jobs."""

import asyncio
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from akaike.errors import AkaikeError, OptionHint
from akaike.hosts.officejs.assets import METADATA_PATH, build_assets
from akaike.hosts.officejs.settings import (
    LOOPBACK_ADDRESS,
    REINSTALL_OFFICEJS,
    ServerSettings,
    get_install_path,
    load_certificate,
)
from akaike.hosts.officejs.worker import JobWorker

MAX_REQUEST_BYTES = 100_000_000
UPLOAD_TIMEOUT_SECONDS = 60.0
JOB_TIMEOUT_SECONDS = 300.0
_MAX_CONNECTIONS = 64
_RESPONSE_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}


class AccessMiddleware:
    """Requires this server's Host, no foreign Origin, and the token as the first path segment, which it removes."""

    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        token, _, path = scope["path"].removeprefix("/").partition("/")
        reason = self._find_violation(Headers(scope=scope), token, path)
        app = PlainTextResponse(reason, 403) if reason else self._app
        return await app({**scope, "path": f"/{path}"}, receive, send_with_headers)

    def _find_violation(self, headers: Headers, token: str, path: str) -> str | None:
        settings = self._settings
        if headers.get("host") != f"localhost:{settings.port}":
            return "The Host header is not this server's. Use the address that akaike serve prints."
        # Excel on the web fetches the metadata from its own origin.
        if headers.get("origin", settings.origin) != settings.origin and path != METADATA_PATH:
            return "Requests from another origin are refused."
        if not secrets.compare_digest(token.encode(errors="replace"), settings.token.encode()):
            return "The token is missing or wrong. Use the address that akaike serve prints."
        return None


def build_application(settings: ServerSettings) -> Starlette:
    assets = build_assets(MAX_REQUEST_BYTES)
    # Separate processes, so that formulas keep calculating during a long report.
    call_worker, report_worker = JobWorker(JOB_TIMEOUT_SECONDS), JobWorker(JOB_TIMEOUT_SECONDS)
    workers = {"calls": call_worker, "examples": report_worker, "report": report_worker}

    async def get_asset(request: Request) -> Response:
        asset = assets.get(request.path_params["name"])
        return Response(asset.content, headers=asset.headers) if asset else PlainTextResponse("Not found.", 404)

    async def run_job(request: Request) -> Response:
        job = request.path_params["name"]
        if job not in workers:
            return PlainTextResponse("Not found.", 404)
        try:
            async with asyncio.timeout(UPLOAD_TIMEOUT_SECONDS):
                body = await request.body()
        except TimeoutError, ClientDisconnect:
            return PlainTextResponse("The upload did not finish in time.", 408, {"Connection": "close"})
        messages = workers[job].run_job(job, dict(request.query_params), body)
        return StreamingResponse(messages, media_type="application/x-ndjson")

    @asynccontextmanager
    async def manage_workers(_: Starlette) -> AsyncIterator[None]:
        await call_worker.start_process()
        yield
        for worker in workers.values():
            worker.kill_process()

    return Starlette(
        routes=[Route("/{name:path}", get_asset), Route("/{name}", run_job, methods=["POST"])],
        middleware=[Middleware(AccessMiddleware, settings)],
        lifespan=manage_workers,
        max_body_size=MAX_REQUEST_BYTES,
    )


def run_server(port: int | None, announce: Callable[[ServerSettings], None]) -> None:
    """Serve until interrupted. With no add-in installed, serve only the page: over HTTP, with a token for this run."""
    settings = ServerSettings.load_file() or ServerSettings(0, scheme="http")
    tls_files: dict[str, Any] = {}
    if settings.scheme == "https":
        if load_certificate() is None:
            raise AkaikeError("the certificate or its key is missing or damaged", REINSTALL_OFFICEJS)
        tls_files = {
            "ssl_certfile": get_install_path("localhost.crt"),
            "ssl_keyfile": get_install_path("localhost.key"),
        }
    port = settings.port if port is None else port
    try:
        listener = socket.create_server((LOOPBACK_ADDRESS, port))
    except OSError as error:
        cause = f"port {port} cannot be opened ({error.strerror})"
        raise AkaikeError(
            cause, "If akaike serve is not already running, choose another port", OptionHint("port")
        ) from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # inherited; saves 40 ms on a short response
        settings = replace(settings, port=listener.getsockname()[1])
        config = uvicorn.Config(
            build_application(settings),
            ws="none",
            access_log=False,  # paths hold the token, and queries the names of files
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=_MAX_CONNECTIONS,
            timeout_graceful_shutdown=1,
            **tls_files,
        )
        # A browser's idle TLS connection always outlasts the shutdown timeout, which is not an error here.
        logging.getLogger("uvicorn.error").addFilter(lambda record: record.funcName != "shutdown")
        announce(settings)
        uvicorn.Server(config).run([listener])
