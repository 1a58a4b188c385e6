"""The page's port and token. A restart keeps both, so that an open page carries on."""

import json
import secrets
import socket
import time
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.workspace.file import Workspace

LOOPBACK = "127.0.0.1"

#: For how many seconds after it was made a restart may use a token again.
TOKEN_LIFETIME = 24 * 3600


@dataclass(frozen=True)
class Address:
    """Where one expert's page is, and the secret that opens it."""

    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    made_at: float = field(default_factory=lambda: time.time())

    @property
    def origin(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.origin}/?token={self.token}"

    def remember(self, path: Path, who: str) -> None:
        """Keep it in the workspace, which only its owner can read."""
        with closing(Workspace.open(path)) as workspace, workspace.transaction():
            workspace.put(f"address {who}", json.dumps(asdict(self)).encode())


def listen(path: Path, who: str, port: int | None) -> tuple[socket.socket, Address]:
    """Listen on a port of loopback: by default the expert's last one, or else any that is free."""
    last = _last_address(path, who)
    if last and port in (None, last.port):
        with suppress(OSError):
            is_fresh = 0 <= time.time() - last.made_at < TOKEN_LIFETIME
            listener = socket.create_server((LOOPBACK, last.port))
            return listener, last if is_fresh else Address(last.port)
    try:
        listener = socket.create_server((LOOPBACK, port or 0))
    except OSError:
        raise InputError(
            f"Port {port} is in use or reserved. Give another --port, or leave it out."
        ) from None
    return listener, Address(listener.getsockname()[1])


def _last_address(path: Path, who: str) -> Address | None:
    if not path.exists():
        return None
    with closing(Workspace.open(path)) as workspace:
        stored = workspace.get(f"address {who}")
    with suppress(ValueError):  # none yet, or damaged: a new one will do
        return TypeAdapter(Address).validate_json(stored)
    return None
