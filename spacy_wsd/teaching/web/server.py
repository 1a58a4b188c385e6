"""The web application: who may ask, and how requests reach the `Page`."""

import hmac
import logging
import mimetypes
import secrets
import socket
import traceback
from typing import Any

import waitress
from flask import Flask, Response, abort, jsonify, redirect, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.web.address import LOOPBACK, Address
from spacy_wsd.teaching.web.page import Page
from spacy_wsd.teaching.web.requests import REQUESTS

_LARGEST_REQUEST = 1 << 20
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = "Open the whole address that `spacy-wsd teach` printed."

_logger = logging.getLogger(__name__)


def make_app(page: Page, address: Address, ticket: str | None = None) -> Flask:
    """The application. Without the token it serves only its static files, and the name of its run.

    ticket (str | None): Opens the page once, at /open/TICKET. A browser is started with it, since
        other users of a machine can read a command line.
    """
    mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text
    app = Flask(__name__)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    hosts = {f"{name}:{address.port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}
    tickets = {ticket}

    # An open page keeps calling its port, whoever holds that by now. So it sends no token, but a
    # key that is made from the token and is worthless once this run has ended.
    run = secrets.token_hex(16)
    key = hmac.new(address.token.encode(), run.encode(), "sha256").hexdigest()

    def require(secret: str, given: str) -> None:
        if not secrets.compare_digest(given.encode(), secret.encode()):
            abort(403, _REFUSAL)

    @app.before_request
    def refuse_strangers() -> None:
        host = request.headers.get("Host")
        if host not in hosts or request.headers.get("Origin") not in (None, f"http://{host}"):
            abort(403, _REFUSAL)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/")
    def index() -> Response:
        require(address.token, request.args.get("token", ""))
        return app.send_static_file("index.html")

    @app.get("/open/<given>")
    def open_once(given: str) -> Any:
        try:
            tickets.remove(given)
        except KeyError:
            abort(403, _REFUSAL)
        return redirect(address.url)

    @app.get("/run")
    def name_run() -> Response:
        return Response(run, mimetype="text/plain")

    @app.post("/api/<name>")
    def api(name: str) -> Response:
        require(key, request.headers.get("Authorization", "").removeprefix("Bearer "))
        if name not in REQUESTS:
            abort(404)
        if not isinstance(arguments := request.get_json(), dict):
            abort(400)
        reply = page.handle(name, arguments)
        response = jsonify(reply)
        if reply.get("screen") or (reply.get("card") and not reply["card"]["is_audit"]):
            response.call_on_close(page.learner.warm)
        return response

    app.register_error_handler(Exception, _explain)
    return app


def serve(app: Flask, listener: socket.socket) -> None:
    """Answer requests until Ctrl+C. None is logged."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    waitress.create_server(
        app, sockets=[listener], threads=8, max_request_body_size=_LARGEST_REQUEST
    ).run()


def _explain(error: Exception) -> Response:
    """Say what went wrong, as plain text."""
    if isinstance(error, HTTPException):
        status, message = error.code, error.description
    elif isinstance(error, InputError | OSError):
        status, message = 400, str(error)
    elif isinstance(error, ValidationError):
        status, message = 400, "The request is not one that the page sends. Reload the page."
    else:
        # The error's own message may quote a note.
        frames = "".join(traceback.format_tb(error.__traceback__))
        _logger.error("A request failed with %s:\n%s", type(error).__name__, frames)
        status, message = 500, "Something went wrong in spacy-wsd. Earlier answers are safe."
    return Response(message, status, mimetype="text/plain")
