"""Where the local server keeps its files, and what they say about it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from kitehdfs.daemon import Daemon
from kitehdfs.folders import state_folder

USERNAME = "neo4j"


@dataclass(frozen=True)
class LocalServer:
    home: Path = field(default_factory=lambda: state_folder() / "neo4j")

    @property
    def daemon(self) -> Daemon:
        return Daemon(self.home / "server.pid", self.log)

    @property
    def password_file(self) -> Path:
        return self.home / "password"

    @property
    def log(self) -> Path:
        """What the latest run printed."""
        return self.home / "server.log"

    def password(self) -> str:
        return self.password_file.read_text(encoding="utf-8").strip()

    def port(self, protocol: str = "Bolt") -> int | None:
        """The port that it holds now, by its own word. Once it has stopped, the port may be a stranger's."""
        said = self.log.read_text(encoding="utf-8", errors="replace") if self.daemon.process() else ""
        listening = re.search(rf"{protocol} enabled on \S+:(\d+)", said)
        return int(listening[1]) if listening and " Started.\n" in said else None

    def uri(self) -> str | None:
        port = self.port()
        return f"bolt://127.0.0.1:{port}" if port else None
