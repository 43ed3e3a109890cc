"""First loads of a table whose rows were edited all over, beside those of one in time order."""

from functools import partial

from bench.bench_mysql import make_orders
from bench.bench_sqlite import TOTALS, sqlite_orders
from bench.measure import measure
from bench.postgres_loads import sync_project

SECONDS = "id * 38980639 % 63072000"  # within the table's 730 days; neighbours lie far apart
SCATTER = {
    "postgres": [
        f"""ALTER TABLE orders ALTER updated_at TYPE timestamptz
            USING '2024-01-01Z'::timestamptz + {SECONDS} * interval '1s'""",
        "VACUUM (FREEZE, ANALYZE) orders",
    ],
    "mysql": [
        "DROP INDEX updated_at ON orders",
        f"UPDATE orders SET updated_at = '2024-01-01' + INTERVAL {SECONDS} SECOND",
        "CREATE INDEX updated_at ON orders (updated_at)",
        "ANALYZE TABLE orders",
    ],
    "sqlite": [
        "DROP INDEX by_time",
        f"UPDATE orders SET updated_at = datetime('2024-01-01', ({SECONDS}) || ' seconds')",
        "CREATE INDEX by_time ON orders (updated_at)",
    ],
}


def load(bench, source, first_load):
    sink = bench.other_postgres.new_database()
    sink.sql("CHECKPOINT")
    project = sync_project(bench, source, sink, first_load)
    cost = measure(lambda: project.start("run"))
    assert sink.sql(TOTALS) == source.sql(TOTALS)
    sink.close()
    bench.other_postgres.drop(sink)
    return cost


def run(bench):
    for make in (lambda bench: bench.new_orders(bench.rows), make_orders, sqlite_orders):
        sources = {"in time order": make(bench), "scattered": make(bench)}
        kind = sources["scattered"].kind
        for statement in SCATTER[kind]:
            sources["scattered"].sql(statement)
        bench.compare(
            f"{kind} to a new keyed PostgreSQL table, {bench.rows:,} rows",
            {
                f"{name}, {way}": partial(load, bench, source, way)
                for name, source in sources.items()
                for way in ("by_value", "by_key")
            },
        )
