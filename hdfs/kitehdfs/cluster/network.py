"""Keeps the cluster off the network: a namespace of its own, or else free ports on loopback."""

import shutil
import socket
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack

from kitehdfs.cluster import holder
from kitehdfs.cluster.plan import USUAL_PORTS, ClusterFolder


def make_namespace(cluster: ClusterFolder) -> bool:
    """Start the process that holds the namespace. False if this system lets us have none."""
    if sys.platform != "linux" or not shutil.which("nsenter"):
        return False
    daemon, log = cluster.daemon("namespace"), cluster.log("namespace")
    log.unlink(missing_ok=True)
    daemon.start([sys.executable, "-I", holder.__file__])
    while daemon.process():
        if holder.READY in log.read_text(errors="replace"):
            return True
        time.sleep(0.02)
    return False


def free_ports(remembered: Mapping[str, int]) -> dict[str, int]:
    """A loopback port for each of the masters' servers: the remembered one, unless it has been taken."""
    ports = {}
    with ExitStack() as held:
        for name in USUAL_PORTS:
            trial = held.enter_context(socket.socket())
            # As Hadoop does, so that the last run's closed connections do not count.
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                trial.bind(("127.0.0.1", remembered.get(name, 0)))
            except OSError:
                trial.bind(("127.0.0.1", 0))
            trial.listen()
            ports[name] = trial.getsockname()[1]
    return ports
