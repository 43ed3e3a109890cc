"""What source.parallel gains and costs, from PostgreSQL to PostgreSQL."""

from functools import partial

from bench.postgres_loads import Loads

SESSIONS = (1, 2, 4)  # 4 is the default from eight cores up


def run(bench):
    loads = Loads(bench, bench.orders())
    ways = {"new": loads.floodmark_into_new_table, "empty keyed": loads.floodmark_into_keyed_table}
    costs = bench.compare(
        f"PostgreSQL to PostgreSQL in several sessions, {bench.rows:,} rows",
        {
            f"{table} table, parallel = {sessions}": partial(load, parallel=sessions)
            for table, load in ways.items()
            for sessions in SESSIONS
        },
    ).values()
    bench.target("memory, MB", max(cost.megabytes for cost in costs), at_most=64)
