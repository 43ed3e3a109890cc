"""A first load from PostgreSQL to PostgreSQL."""

from bench.postgres_loads import Loads

CLOSE_RACE = 5  # times the usual number of rounds, since the two differ by less than repeats do


def run(bench):
    loads = Loads(bench, bench.orders())
    new, best = bench.compare(
        f"PostgreSQL to a new keyed PostgreSQL table, {bench.rows:,} rows",
        {
            "floodmark": loads.floodmark_into_new_table,
            "psql | psql, with FREEZE and the key after": loads.best_pipe,
        },
        repeat=CLOSE_RACE * bench.repeat,
    ).values()
    bench.target("time against the best pipe", new.seconds / best.seconds, at_most=1.0)
    bench.target("own CPU, microseconds a row", new.cpu_seconds / bench.rows * 1e6, at_most=0.3)
    keyed, pipe = bench.compare(
        "The same into an empty table that has its key",
        {"floodmark": loads.floodmark_into_keyed_table, "psql | psql": loads.pipe_into_keyed_table},
    ).values()
    bench.target("time against the pipe", keyed.seconds / pipe.seconds, at_most=1.1)
    bench.target("memory, MB", max(new.megabytes, keyed.megabytes), at_most=64)
