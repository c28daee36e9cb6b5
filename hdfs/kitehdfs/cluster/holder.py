"""A program that makes the cluster's namespaces and then sleeps, so that others can join them.

unshare(1) would do, but its older versions can only turn the user into root, and raising the loopback
interface would take `ip` as well.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

NEW_USERS, NEW_NETWORK, NEW_HOST_NAME = 0x10000000, 0x40000000, 0x04000000
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1
READY = "The namespace is ready."


def isolate() -> None:
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(NEW_USERS | NEW_NETWORK | NEW_HOST_NAME):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))
    # Hadoop connects to its own host by name, and the real name may stand for an address that is not in here.
    socket.sethostname("localhost")


def main() -> None:
    try:
        isolate()
    except OSError as error:
        sys.exit(f"No namespace: {error}")
    print(READY, flush=True)
    os.execvp("sleep", ["sleep", str(2**31 - 1)])


if __name__ == "__main__":
    main()
