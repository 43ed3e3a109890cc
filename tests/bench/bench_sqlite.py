"""From SQLite, whose index on a time column follows the spelling and not the time."""

import itertools

from bench.bench import run_script
from bench.measure import measure
from bench.postgres_loads import sync_project
from harness.sqlite import SqliteDatabase

TOTALS = "SELECT count(*), sum(id), count(note), sum(length(status)) FROM orders"
CHANGED_ROWS = 1000
SPELLINGS = {"text": "datetime", "epoch seconds": "unixepoch"}


def sqlite_orders(bench, rows=None, spell="datetime"):
    database = SqliteDatabase(bench.project().folder / "orders.db")
    run_script(database, "orders.sqlite.sql", rows=rows or bench.rows, spell=spell)
    return database


class Copy:
    def __init__(self, bench, rows, spell):
        self._bench, self._rows, self._spell = bench, rows, spell
        self._rounds = itertools.count()
        self._source = sqlite_orders(bench, rows, spell)
        self._sink = self._project = None

    def _sync(self):
        cost = measure(lambda: self._project.start("run"))
        assert self._sink.sql(TOTALS) == self._source.sql(TOTALS)
        return cost

    def load(self):
        self._sink = self._bench.other_postgres.new_database()
        self._sink.sql("CHECKPOINT")
        self._project = sync_project(self._bench, self._source, self._sink)
        return self._sync()

    def sync_a_change(self):
        self._source.sql(
            f"""UPDATE orders SET status = 'called back', updated_at = {self._spell}('now')
                WHERE id % {self._rows // CHANGED_ROWS} = {next(self._rounds)}"""
        )
        return self._sync()


def run(bench):
    for spelling, spell in SPELLINGS.items():
        sizes = (bench.rows // 10, bench.rows)
        copies = {f"{rows:,} rows": Copy(bench, rows, spell) for rows in sizes}
        bench.compare(
            f"SQLite, with times as {spelling}, to a new keyed PostgreSQL table",
            {name: copy.load for name, copy in copies.items()},
        )
        small, large = bench.compare(
            f"{CHANGED_ROWS:,} changed rows",
            {name: copy.sync_a_change for name, copy in copies.items()},
            repeat=9,
        ).values()
        bench.target("time at ten times the rows", large.seconds / small.seconds, at_most=1.5)
