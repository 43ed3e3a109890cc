"""Stopping a load from PostgreSQL when it reaches one row of the usual table."""

from harness.processes import wait_for
from harness.proxy import SILENCE, Proxy


def freeze_at_row(proxy, number):
    proxy.once(SILENCE, lambda to_server, data: not to_server and b"row %d\0" % number in data)


def kill_at_row(project, source, number, once=lambda: True):
    with Proxy(source.server.port) as proxy:
        freeze_at_row(proxy, number)
        run = project.connect(source=source.through(proxy.port)).start("run")
        wait_for(lambda: proxy.faults and once(), "the load to get that far")
        run.kill()
        run.wait()
    project.connect(source=source)
