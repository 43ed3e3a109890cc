"""A first load from MariaDB to PostgreSQL."""

import subprocess

from bench.bench import run_script
from bench.measure import measure
from bench.postgres_loads import sync_project
from harness.mysql import MysqlServer

TOTALS = """SELECT count(*), sum(id), sum(amount), count(discount), sum(length(note)),
                   max(ship_date), max(created_at) FROM {}"""


def make_orders(bench):
    server = bench.cleanup.enter_context(MysqlServer(innodb_buffer_pool_size="1G", sql_mode=""))
    database = server.new_database()
    run_script(database, "orders.mysql.sql", rows=bench.rows)
    database.sql("ANALYZE TABLE orders")
    return database


def run(bench):
    source = make_orders(bench)
    totals = source.sql(TOTALS.format("orders"))

    def load(start, table):
        sink = bench.postgres.new_database()
        sink.sql("CHECKPOINT")
        cost = measure(lambda: start(sink))
        assert (loaded := sink.sql(TOTALS.format(table))) == totals, (loaded, totals)
        assert sink.value("SELECT count(*) FROM pg_indexes WHERE tablename = 'orders'") == 1
        sink.close()
        bench.postgres.drop(sink)
        return cost

    def floodmark(sink):
        return sync_project(bench, source, sink).start("run")

    def pgloader(sink):
        """It is spared the index on updated_at, which floodmark does not build either."""
        commands = bench.folder / "orders.load"
        commands.write_text(
            f"""LOAD DATABASE FROM {source.url} INTO {sink.url} WITH create no indexes
                CAST type datetime to timestamp
                AFTER LOAD DO $$ ALTER TABLE {source.name}.orders ADD PRIMARY KEY (id); $$;"""
        )
        command = ["pgloader", "--quiet", f"--root-dir={bench.folder}/pgloader", commands]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL)

    ours, theirs = bench.compare(
        f"MariaDB to a keyed PostgreSQL table, {bench.rows:,} rows",
        {
            "floodmark": lambda: load(floodmark, "orders"),
            "pgloader": lambda: load(pgloader, f"{source.name}.orders"),
        },
    ).values()
    bench.target("times as fast as pgloader", theirs.seconds / ours.seconds, at_least=4)
    bench.target("memory, MB", ours.megabytes, at_most=100)
