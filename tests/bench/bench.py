"""What every benchmark is given."""

import functools
import itertools
from pathlib import Path

from bench.measure import median
from harness.postgres import PostgresServer
from harness.project import Project


def run_script(database, name, **fields):
    """Runs an SQL file of this folder, a statement at a time, with its {fields} filled in."""
    script = Path(__file__).with_name(name).read_text().format(**fields)
    for statement in script.split(";\n")[:-1]:
        database.sql(statement)


class Bench:
    def __init__(self, folder, cleanup, rows, repeat):
        self.folder = folder
        self.cleanup = cleanup  # an ExitStack
        self.rows = rows
        self.repeat = repeat
        self._orders = {}
        self._numbers = itertools.count()

    @functools.cached_property
    def postgres(self):
        """As installed: commits wait for the disk."""
        return self.cleanup.enter_context(PostgresServer(fsync="on", autovacuum="off"))

    @functools.cached_property
    def other_postgres(self):
        """For sinks, so that a read does not push their pages out of the server's buffers."""
        return self.cleanup.enter_context(PostgresServer(fsync="on", autovacuum="off"))

    def orders(self, rows=None):
        """A PostgreSQL database with the table `orders`, which benchmarks must leave as it is."""
        rows = rows or self.rows
        if rows not in self._orders:
            self._orders[rows] = self.new_orders(rows)
        return self._orders[rows]

    def new_orders(self, rows):
        database = self.postgres.new_database()
        database.psql("-v", f"rows={rows}", "-f", Path(__file__).with_name("orders.postgres.sql"))
        return database

    def project(self):
        project = Project(self.folder / f"project{next(self._numbers)}")
        self.cleanup.callback(project.close)
        return project

    def compare(self, title, contenders, repeat=None):
        """Runs each function, which returns a Cost, in turns. Prints and returns the medians."""
        print(f"\n{title}", flush=True)
        rounds = [
            {name: run() for name, run in contenders.items()} for _ in range(repeat or self.repeat)
        ]
        medians = {name: median([costs[name] for costs in rounds]) for name in contenders}
        for name, cost in medians.items():
            print(f"  {name:44} {cost}", flush=True)
        return medians

    @staticmethod
    def target(what, figure, at_most=None, at_least=None):
        is_met = figure <= at_most if at_least is None else figure >= at_least
        bound = f"at most {at_most}" if at_least is None else f"at least {at_least}"
        print(f"  {what}: {figure:.2f} ({bound}: {'met' if is_met else 'MISSED'})", flush=True)
