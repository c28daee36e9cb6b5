"""The task `cluster.web`: Hadoop's own pages for a browser, through proxy.py."""

from __future__ import annotations

import json
import secrets
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock

from kitehdfs.cluster import proxy
from kitehdfs.cluster.plan import ClusterFolder, ClusterPlan
from kitehdfs.cluster.proxy import HOST, Door
from kitestream.mapreduce import EngineError

PAGES = {
    "namenode": ("NameNode", "/dfshealth.html"),
    "resourcemanager": ("ResourceManager", "/cluster"),
    "historyserver": ("Job history", "/jobhistory"),
}


def open_pages() -> str:
    """Start the proxy unless it runs, and give its addresses. It ends with the cluster."""
    cluster = ClusterFolder()
    if not (plan := cluster.running_plan()):
        raise EngineError("the one-machine cluster is stopped; start it with the task cluster.start")
    path = cluster.records / "web.json"
    with FileLock(cluster.root / "lock"):
        if not cluster.daemon("web").process():
            start_proxy(cluster, plan, path)
        settings = json.loads(path.read_text())
    ports = {door.name: door.outside for door in map(Door._make, settings["doors"])}
    pages = [(*PAGES[name], port) for name, port in ports.items() if name in PAGES]
    lines = [
        f"{title:<16} http://{HOST}:{port}{page}?token={settings['secret']}" for title, page, port in pages
    ]
    tunnels = " ".join(f"-L {port}:{HOST}:{port}" for port in ports.values())
    return "\n".join([*lines, f"From another machine, first: ssh {tunnels} {socket.gethostname()}"])


def start_proxy(cluster: ClusterFolder, plan: ClusterPlan, path: Path) -> None:
    with ExitStack() as held:
        doors = []
        for name in filter(plan.web_port, plan.daemons):
            listener = held.enter_context(listen(plan.web_port(name)))
            doors.append(Door(name, plan.web_port(name), listener.getsockname()[1], listener.fileno()))
        path.touch(0o600)
        path.write_text(json.dumps({"secret": secrets.token_hex(24), "doors": doors}))
        command = [*cluster.enter(plan), sys.executable, "-I", proxy.__file__, str(path)]
        cluster.daemon("web").start(command, descriptors=[door.descriptor for door in doors])


def listen(usual: int) -> socket.socket:
    """On the port that courses show, if that is free."""
    try:
        return socket.create_server((HOST, usual))
    except OSError:
        return socket.create_server((HOST, 0))
