"""Starting servers, and waiting for things without sleeping longer than they take."""

import contextlib
import os
import pwd
import random
import socket
import tempfile
import time
from pathlib import Path


def wait_for(condition, what="a condition", seconds=60):
    """Returns the first true result of condition().

    A costly look, such as a command, is followed by a longer rest, which leaves the processor to
    what it waits for.
    """
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        if result := condition():
            return result
        now = time.monotonic()
        if now > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(min(max(now - began, 0.01), 0.2))


def free_port():
    """Below the ephemeral range, so that no client takes it while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(12000, 32000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def unprivileged():
    """Arguments for subprocess that drop root, under which database servers refuse to run."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def server_folder(name, parent=None):
    """A scratch folder that an unprivileged() process owns. The caller removes it."""
    folder = Path(tempfile.mkdtemp(prefix=f"floodmark-{name}-", dir=parent))
    if owner := unprivileged():
        os.chown(folder, owner["user"], owner["group"])
    return folder


def children_of(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            found += map(int, listing.read_text().split())
    return found


def works_on_a_job(pid):
    """A worker's command line ends in its job, or else in what it does for its parent."""
    try:
        words = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[:-1]
    except OSError:
        return False
    return words[1:2] == [b"worker"] and words[-1] not in (b"describe", b"discover")
