"""source.parallel between databases: windows move side by side, and commit in their order."""

import random
import time

import pytest
from tables import BY_TIME, at, fill, generate

from harness.postgres import PostgresServer
from harness.processes import wait_for
from harness.proxy import PASS, SILENCE, Proxy

ROWS = 130_000
THREE = {"parallel": 3}
TOTALS = "SELECT count(*), count(DISTINCT id), sum(id), sum(length(note)) FROM t"
WRITERS = """SELECT count(*) FROM pg_stat_activity
             WHERE datname = current_database() AND application_name = 'floodmark writer'"""
SINKS = pytest.mark.parametrize("sink_kind", ["postgres", "mysql"])
FALLBACK = "going on with one window at a time"
HOOK = {"connection": "sink", "sql": "SELECT 1"}


def carries_row(number):
    return lambda to_server, data: not to_server and b"row %d\0" % number in data


def rows_ahead(sink):
    """Those that a COPY has taken and that are not committed."""
    return sink.value(
        "SELECT coalesce(sum(tuples_processed), 0) FROM pg_stat_progress_copy"
        " WHERE datname = current_database()"
    )


@SINKS
@pytest.mark.parametrize("mode", ["append", "upsert"])
@pytest.mark.parametrize("index", ["at", None])
def test_a_backlog_arrives_once_and_its_history_is_in_order(project, ends, sink_kind, mode, index):
    source, sink = ends("postgres", sink_kind)
    generate(source, ROWS, index=index)
    log = project.job(source=THREE, mode=mode, watermark=BY_TIME).command("run").stderr
    assert FALLBACK not in log
    assert sink.sql(TOTALS) == source.sql(TOTALS)
    run = project.json("history", "t")
    assert (run["rows_read"], run["rows_written"]) == (ROWS, ROWS)
    assert run["windows"] == (7 if index else 8)  # windows by key leave the tail to one more
    windows = run["window_list"]
    assert [window["from"] for window in windows[1:]] == [window["to"] for window in windows[:-1]]


@SINKS
def test_a_backlog_of_edits_is_merged(project, ends, sink_kind):
    source, sink = ends("postgres", sink_kind)
    generate(source, ROWS)
    project.job(source=THREE, watermark=BY_TIME).run()
    source.sql("UPDATE t SET note = 'x', at = at + interval '30 days'; ANALYZE t")
    assert FALLBACK not in project.command("run").stderr
    assert sink.sql(TOTALS) == source.sql(TOTALS)


def test_later_windows_are_written_but_wait_for_an_earlier_one(project, postgres_pair):
    source, sink = postgres_pair
    generate(source, ROWS)
    with Proxy(source.server.port) as proxy:
        proxy.once(SILENCE, carries_row(21_000))
        project.connect(source=source.through(proxy.port))
        run = project.job(source=THREE, mode="append", watermark=BY_TIME).start("run")
        wait_for(lambda: rows_ahead(sink) > 30_000, "two later windows to be written")
        assert sink.count("t") == 20_000
        run.kill()
        run.wait()
    assert project.connect(source=source).written() == ROWS - 20_000
    assert sink.sql(TOTALS) == source.sql(TOTALS)


def test_windows_in_flight_are_fenced_by_another_run(project, postgres_pair, tmp_path):
    source, sink = postgres_pair
    generate(source, ROWS)
    project.job(source=THREE, mode="append", watermark=BY_TIME)
    other = type(project)(tmp_path / "other").connect(source=source, sink=sink)
    other.job(mode="append", watermark=BY_TIME)

    def overtake(to_server, data):
        if carries_row(21_000)(to_server, data):
            proxy.rule = None
            other.run()
        return PASS

    with Proxy(source.server.port, overtake) as proxy:
        run = project.connect(source=source.through(proxy.port)).run()
    assert (run["attempts"], run["rows_written"]) == (2, 20_000)
    assert sink.sql(TOTALS) == source.sql(TOTALS)


@SINKS
@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_kills_and_edits_during_a_load_lose_and_double_no_row(project, ends, sink_kind, mode):
    source, sink = ends("postgres", sink_kind)
    generate(source, 400_000)
    project.job(source=THREE, mode=mode, watermark=BY_TIME)
    chance = random.Random(7)
    for kill in range(1, 7):
        run = project.start("run")
        wait_for(lambda least=kill * 50_000: sink.has_table("t") and sink.count("t") >= least)
        time.sleep(chance.uniform(0, 0.03))
        run.kill()
        run.wait()
        if mode == "upsert":
            source.sql(
                f"UPDATE t SET note = 'x', at = '{at(10**6 + kill)}' WHERE id % 997 = {kill}"
            )
    project.run()
    assert sink.sql(TOTALS) == source.sql(TOTALS)


@pytest.mark.parametrize("moment", ["during the load", "right after it"])
def test_a_crash_of_the_sink_loses_no_row(project, postgres_pair, moment):
    source, _ = postgres_pair
    generate(source, 400_000)
    with PostgresServer(wal_writer_delay="10s", wal_buffers="64MB") as server:
        sink = server.new_database()
        project.defaults["retry"] = {"attempts": 50, "backoff": "50ms", "max_backoff": "500ms"}
        project.connect(sink=sink).job(source=THREE, mode="append", watermark=BY_TIME)
        run = project.start("run")
        wait_for(lambda: sink.has_table("t") and sink.count("t") >= 100_000)
        if moment == "right after it":
            run.wait()
        sink.close()
        server.restart()
        assert run.wait() == 0
        assert sink.sql(TOTALS) == source.sql(TOTALS)


@pytest.mark.parametrize("refuser", ["floodmark", "server"])
def test_a_bad_row_in_a_later_window_is_dealt_with_as_usual(project, postgres_pair, refuser):
    source, sink = postgres_pair
    generate(source, ROWS)
    fill(sink, [])
    rule = "ALTER note SET NOT NULL" if refuser == "floodmark" else "ADD CHECK (note IS NOT NULL)"
    sink.sql(f"ALTER TABLE t {rule}")
    source.sql("UPDATE t SET note = NULL WHERE id = 70000")
    assert "id = 70000" in project.job(source=THREE, watermark=BY_TIME).error()
    assert sink.count("t") == 60_000
    run = project.job(source=THREE, watermark=BY_TIME, on_bad_row="reject").run()
    assert (run["rows_rejected"], run["attempts"], sink.count("t")) == (1, 1, ROWS - 1)


def test_windows_that_lock_each_other_go_on_one_at_a_time(project, postgres_pair):
    source, sink = postgres_pair
    generate(source, ROWS)
    fill(sink, [], key=())
    # The trigger's lock is free until the second window's last rows, so the third takes it.
    sink.sql(
        """CREATE FUNCTION take_lock() RETURNS trigger LANGUAGE plpgsql
           AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
           CREATE TRIGGER take_lock BEFORE INSERT ON t FOR EACH ROW
           WHEN (NEW.id IN (39999, 40001)) EXECUTE FUNCTION take_lock()"""
    )

    def hold_the_second_window(to_server, data):
        if carries_row(21_000)(to_server, data):
            proxy.rule = None
            wait_for(lambda: sink.sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'"))
        return PASS

    with Proxy(source.server.port, hold_the_second_window) as proxy:
        project.connect(source=source.through(proxy.port))
        log = project.job(source=THREE, mode="append", watermark=BY_TIME).command("run").stderr
    assert FALLBACK in log
    assert sink.sql(TOTALS) == source.sql(TOTALS)


@pytest.mark.parametrize(
    ("limit", "keys", "writers"),
    [({}, {}, 3), ({"max_parallel": 2}, {}, 2), ({}, {"hooks": {"after": [HOOK]}}, 1)],
)
def test_the_sink_gets_no_more_sessions_than_suit_it(project, postgres_pair, limit, keys, writers):
    source, sink = postgres_pair
    generate(source, ROWS)
    with Proxy(source.server.port) as proxy:
        proxy.once(SILENCE, carries_row(21_000))
        project.connect(source=source.through(proxy.port), sink=sink.settings | limit)
        project.job(source=THREE, watermark=BY_TIME, **keys).start("run")
        wait_for(lambda: proxy.faults, "the load to get that far")
        assert sink.value(WRITERS) == writers


def test_a_refused_session_leaves_its_windows_to_the_others(project, postgres_pair):
    source, sink = postgres_pair
    generate(source, ROWS)
    project.connect(source=source.as_reader()).job(source=THREE, watermark=BY_TIME)
    source.sql(f"ALTER ROLE reader_{source.name} CONNECTION LIMIT 2")
    assert "writing in 2 of 3 sessions" in project.command("run").stderr
    assert sink.sql(TOTALS) == source.sql(TOTALS)
