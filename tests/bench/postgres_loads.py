"""Ways to copy `orders` from one PostgreSQL database into a new one."""

import shlex
import subprocess

from bench.measure import measure
from harness.postgres import program

CHECKSUM = "SELECT count(*), sum(hashtextextended(orders::text, 0)) FROM orders"
KEY = "ALTER TABLE orders ADD PRIMARY KEY (id)"


def sync_project(bench, source, sink, first_load="by_value", **source_keys):
    project = bench.project().connect(source=source, sink=sink)
    watermark = {"column": "updated_at", "first_load": first_load}
    return project.job("orders", source=source_keys, watermark=watermark)


class Loads:
    def __init__(self, bench, source):
        self._bench = bench
        self._source = source
        self._checksum = source.sql(CHECKSUM)
        self._create = source.value(
            """SELECT format('CREATE TABLE orders (%s)', string_agg(
                   attname || ' ' || format_type(atttypid, atttypmod)
                   || CASE attname WHEN 'id' THEN ' NOT NULL' ELSE '' END, ', ' ORDER BY attnum))
               FROM pg_attribute WHERE attrelid = 'orders'::regclass AND attnum > 0"""
        )

    def _load(self, prepare):
        """`prepare(sink)` returns what starts the load."""
        sink = self._bench.other_postgres.new_database()
        start = prepare(sink)
        sink.sql("CHECKPOINT")
        cost = measure(start)
        assert sink.sql(CHECKSUM) == self._checksum
        assert sink.value("SELECT count(*) FROM pg_indexes WHERE tablename = 'orders'") == 1
        sink.close()
        self._bench.other_postgres.drop(sink)
        return cost

    def _pipe(self, sink, *statements):
        psql = [program("psql"), "-qX", "-v", "ON_ERROR_STOP=1"]
        reader = [*psql, self._source.url, "-c", "COPY orders TO STDOUT (FORMAT binary)"]
        writer = [*psql, "-1", sink.url, *(f"--command={statement}" for statement in statements)]
        return lambda: subprocess.Popen(f"{shlex.join(reader)} | {shlex.join(writer)}", shell=True)

    def floodmark_into_new_table(self, **source_keys):
        def prepare(sink):
            project = sync_project(self._bench, self._source, sink, **source_keys)
            return lambda: project.start("run")

        return self._load(prepare)

    def floodmark_into_keyed_table(self, **source_keys):
        def prepare(sink):
            sink.sql(f"{self._create}; {KEY}")
            project = sync_project(self._bench, self._source, sink, **source_keys)
            return lambda: project.start("run")

        return self._load(prepare)

    def pipe_into_keyed_table(self):
        def prepare(sink):
            sink.sql(f"{self._create}; {KEY}")
            return self._pipe(sink, "COPY orders FROM STDIN (FORMAT binary)")

        return self._load(prepare)

    def best_pipe(self):
        copy = "COPY orders FROM STDIN (FORMAT binary, FREEZE)"
        return self._load(lambda sink: self._pipe(sink, self._create, copy, KEY))
