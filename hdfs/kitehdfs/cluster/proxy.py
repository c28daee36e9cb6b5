"""A program that shows Hadoop's web pages outside the cluster's namespace: proxy.py SETTINGS.json

It runs inside, and inherits sockets that listen on loopback outside. Hadoop asks for no password, and its REST
interface starts programs. So a request must bring the secret, and must be one that is known only to read.
"""

from __future__ import annotations

import hmac
import json
import re
import shutil
import socket
import sys
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

HOST = "127.0.0.1"
# The REST resources that only read. Others act on a GET, such as scheduler-conf/format and those of activities.
REST = (
    r"cluster(?:/(?:info|metrics|scheduler|appstatistics|nodes(?:/[\w.:-]+)?"
    r"|apps(?:/application_\d+_\d+(?:/(?:appattempts|state|queue|priority))?)?))?"
    r"|node(?:/(?:info|apps(?:/application_\d+_\d+)?|containers(?:/container_\w+)?))?"
    r"|history(?:/info)?|mapreduce(?:/info)?"
    r"|(?:history/)?mapreduce/jobs(?:/job_\d+_\d+(?:/(?:jobattempts|counters|conf"
    r"|tasks(?:/task_\w+(?:/(?:counters|attempts(?:/attempt_\w+(?:/counters)?)?))?)?))?)?"
)
# GET alone is not enough: /fsck deletes files, /logLevel sets one, and /prof starts a profiler.
READING = re.compile(
    r"(?:/proxy(?:/redirect)?/application_\d+_\d+)?"
    r"(?:/?|/[\w.-]+\.(?:html|js|jsp)|/(?:jmx|conf|stacks|metrics|topology|startupProgress)"
    rf"|/ws/v1/(?:{REST})/?|/(?:static|logs|cluster|node|jobhistory|mapreduce|webhdfs/v1)(?:/.*)?)"
)
READING_FILES = {
    "open",
    "liststatus",
    "getfilestatus",
    "getcontentsummary",
    "get_block_locations",
    "getfileblocklocations",
}
PASSED_BACK = ("Content-Type", "Content-Disposition", "Location", "Refresh", "Cache-Control")
ADDRESS = re.compile(rb"\b(?:localhost|127\.0\.0\.1):(\d+)\b(/webhdfs/)?")
TEXT = re.compile("html|json|xml")


class Door(NamedTuple):
    """One of Hadoop's web servers."""

    name: str
    inside: int
    outside: int
    descriptor: int


def only_reads(target: str) -> bool:
    path, _, query = target.partition("?")
    # Jetty undoes escapes, %u002e too, resolves dots and drops what follows a semicolon, and would then serve
    # another path than was judged.
    is_plain = not re.search(r"%(?![0-9A-Fa-f]{2})", path) and not re.search(
        r"[/\\]\.\.?(?:[/\\;]|$)", unquote(path)
    )
    if not (is_plain and READING.fullmatch(path) and READING.fullmatch(unquote(path))):
        return False
    operations = {value.lower() for name, value in parse_qsl(query) if name.lower() == "op"}
    return not path.startswith("/webhdfs") or bool(operations) and operations <= READING_FILES


class Gate(ThreadingHTTPServer):
    def __init__(self, door: Door, doors: list[Door], secret: str) -> None:
        super().__init__((HOST, door.outside), Visit, bind_and_activate=False)
        self.socket.close()
        self.socket = socket.socket(fileno=door.descriptor)
        self.door, self.doors, self.secret = door, doors, secret
        # A cookie holds for all of a host's ports, so each cluster needs a name of its own.
        self.cookie = f"kiterank-{doors[0].outside}"

    def from_outside(self, text: bytes) -> bytes:
        """With each address as the browser must ask for it."""
        ports = {door.inside: door.outside for door in self.doors}

        def outside(address: re.Match[bytes]) -> bytes:
            if int(address[1]) not in ports:
                return address[0]
            # A page's script fetches a file only from its own port, to which alone it sends the cookie.
            port = self.door.outside if address[2] else ports[int(address[1])]
            return b"%b:%d%b" % (HOST.encode(), port, address[2] or b"")

        return ADDRESS.sub(outside, text)


class Visit(BaseHTTPRequestHandler):
    """Any other method than GET is answered with 501."""

    server: Gate
    timeout = 60

    def do_GET(self) -> None:
        gate = self.server
        typed = re.findall(r"[?&]token=([^&]*)", self.path)
        kept = re.findall(rf"\b{gate.cookie}=([^;]*)", self.headers.get("Cookie", ""))
        target = re.sub(r"(?<=[?&])token=[^&]*&?", "", self.path).rstrip("?&")
        if not any(hmac.compare_digest(it.encode(), gate.secret.encode()) for it in typed + kept):
            if (
                self.headers.get("Host") == f"localhost:{gate.door.outside}"
                and only_reads(target)
                and not typed
            ):
                # Some links are put together by scripts, with the name for which the browser has no cookie.
                self.send_response(302)
                self.send_header("Location", f"http://{HOST}:{gate.door.outside}{target}")
                self.end_headers()
            else:
                self.send_error(403, "Use an address that cluster.web prints")
        elif not only_reads(target):
            self.send_error(403, "Only pages that read are passed on")
        else:
            with suppress(ConnectionError):
                self.pass_on(target)

    def pass_on(self, target: str) -> None:
        gate = self.server
        data_nodes = [door.inside for door in gate.doors if door.name.startswith("datanode")]
        is_for_data = data_nodes and "namenoderpcaddress" in dict(parse_qsl(urlsplit(target).query))
        with closing(
            HTTPConnection(HOST, data_nodes[0] if is_for_data else gate.door.inside, timeout=60)
        ) as hadoop:
            try:
                hadoop.request("GET", target, headers={"Accept": self.headers.get("Accept", "*/*")})
                answer = hadoop.getresponse()
            except (OSError, HTTPException, ValueError):
                self.send_error(502, f"The {gate.door.name} does not answer; see cluster.status")
                return
            self.send_response(answer.status)
            for name in filter(answer.headers.get, PASSED_BACK):
                self.send_header(
                    name, gate.from_outside(answer.headers[name].encode("latin-1")).decode("latin-1")
                )
            self.send_header("Set-Cookie", f"{gate.cookie}={gate.secret}; Path=/; HttpOnly; SameSite=Lax")
            self.send_header("Referrer-Policy", "no-referrer")
            self.send_header("X-Frame-Options", "SAMEORIGIN")
            self.end_headers()
            if TEXT.search(answer.headers.get("Content-Type", "")):
                self.wfile.write(gate.from_outside(answer.read()))
            else:
                shutil.copyfileobj(answer, self.wfile)

    def log_message(self, *_: object) -> None:
        """An address may hold the secret."""


def main() -> None:
    settings = json.loads(Path(sys.argv[1]).read_text())
    doors = [Door(*door) for door in settings["doors"]]
    for door in doors:
        threading.Thread(target=Gate(door, doors, settings["secret"]).serve_forever).start()


if __name__ == "__main__":
    main()
