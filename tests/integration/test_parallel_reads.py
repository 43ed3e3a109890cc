"""source.parallel: parts of one snapshot, read side by side."""

import json
import re

import pytest
from tables import generate

from harness.processes import wait_for
from harness.proxy import Proxy

TOTALS = "SELECT count(*), count(DISTINCT id), sum(hashtext(t::text)) FROM t"
FOUR = {"parallel": 4}


def parts_read(project, source):
    """Runs the job. Gives the number of rows in each COPY that it sent to the source."""
    log = project.configure(log_level="debug", log_format="json").command("run").stderr
    messages = [json.loads(line)["message"] for line in log.splitlines() if line.startswith("{")]
    reads = [re.search(r"COPY \((.*)\) TO STDOUT", message, re.DOTALL) for message in messages]
    return [source.value(f"SELECT count(*) FROM ({read[1]}) part") for read in reads if read]


def fill_skewed(source):
    source.sql(
        """CREATE TABLE t (id bigint PRIMARY KEY, n bigint); CREATE INDEX ON t (n);
           INSERT INTO t SELECT i * i * sign(i), CASE WHEN i % 2 = 0 THEN i * i * i END
           FROM generate_series(-40000::bigint, 39998) i;
           INSERT INTO t VALUES (9000000000000000000, 9000000000000000000); ANALYZE t"""
    )


@pytest.mark.parametrize("keys", [{"mode": "replace"}, {"watermark": {"column": "n"}}])
def test_p14_nulls_negatives_and_an_outlier_give_even_parts(project, postgres_pair, keys):
    source, sink = postgres_pair
    fill_skewed(source)
    one_window_at_a_time = {"table_lock": True}
    parts = parts_read(project.job(source=FOUR, sink=one_window_at_a_time, **keys), source)
    assert sink.sql(TOTALS) == source.sql(TOTALS)
    assert sum(parts) == 80_000
    assert max(parts) <= 1.3 * 80_000 / 4
    assert sorted(parts)[-4] >= max(parts) / 1.3


def test_parts_see_none_of_the_edits_made_after_their_snapshot(project, postgres_pair):
    source, sink = postgres_pair
    generate(source, 40_000)
    before = source.sql(TOTALS)

    def move_rows_across_parts(to_server, data):
        if to_server and b"SET TRANSACTION SNAPSHOT" in data:
            source.sql("UPDATE t SET id = id + 100000 WHERE id <= 100")
        return False

    with Proxy(source.server.port) as proxy:
        proxy.once(None, move_rows_across_parts)
        project.connect(source=source.through(proxy.port)).job(source=FOUR, mode="replace").run()
    assert source.sql(TOTALS) != before
    assert sink.sql(TOTALS) == before


def test_a_refused_session_leaves_its_part_to_the_others(project, postgres_pair):
    source, sink = postgres_pair
    generate(source, 40_000)
    project.connect(source=source.as_reader()).job(source=FOUR, mode="replace")
    source.sql(f"ALTER ROLE reader_{source.name} CONNECTION LIMIT 2")
    assert "reading in 2 of 4 sessions" in project.command("run").stderr
    assert sink.sql(TOTALS) == source.sql(TOTALS)


def test_max_parallel_of_the_connection_bounds_the_sessions(project, postgres_pair):
    source, _ = postgres_pair
    generate(source, 40_000)
    project.connect(source=source.settings | {"max_parallel": 2}).job(source=FOUR, mode="replace")
    assert parts_read(project, source) == [20_000, 20_000]


def test_a_waiting_alter_table_does_not_hang_the_read(project, postgres_pair):
    source, sink = postgres_pair
    generate(source, 40_000)
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 't'::regclass"

    with source.session() as other, Proxy(source.server.port) as proxy:

        def queue_a_lock(to_server, data):
            if to_server and b"SET TRANSACTION SNAPSHOT" in data:
                other.connection.pgconn.send_query(b"BEGIN; LOCK TABLE t; COMMIT")
                wait_for(lambda: source.value(waiting), "the lock to be asked for")
            return False

        proxy.once(None, queue_a_lock)
        project.connect(source=source.through(proxy.port)).job(source=FOUR, mode="replace")
        assert "reading in 1 of 4 sessions" in project.command("run").stderr
    assert sink.sql(TOTALS) == source.sql(TOTALS)


def test_a_connector_without_shared_snapshots_is_named(project, sqlite_pair):
    refusal = project.job(source=FOUR).command("check", status=78).stderr
    assert "the sqlite connector cannot read one snapshot in several sessions" in refusal
