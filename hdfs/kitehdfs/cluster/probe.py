"""A program that prints one page of a daemon's web server: `probe.py PORT PATH`.

It is a program because only a process inside the cluster's namespace can reach the daemons.
"""

import sys
from http.client import HTTPConnection, HTTPException, HTTPResponse


def ask(port: int, path: str) -> HTTPResponse:
    connection = HTTPConnection("127.0.0.1", port, timeout=10)
    connection.request("GET", path, headers={"Accept": "application/json"})
    return connection.getresponse()


def main() -> None:
    try:
        response = ask(int(sys.argv[1]), sys.argv[2])
        sys.stdout.buffer.write(response.read())
    except (OSError, HTTPException):
        sys.exit(1)
    sys.exit(response.status != 200)


if __name__ == "__main__":
    main()
