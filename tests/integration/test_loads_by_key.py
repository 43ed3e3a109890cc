"""First loads that are cut by key: on request, or for want of an index on the watermark."""

import pytest
from kills import kill_at_row
from tables import BY_TIME, COUNTS, at, fill, generate

ROWS = 50_000
BY_KEY = BY_TIME | {"first_load": "by_key"}


def scattered(number):
    return at(number * 7919 % ROWS)  # a prime, so that no two rows tie


def fill_scattered(source):
    fill(source, [(number, f"row {number}", scattered(number)) for number in range(ROWS)])
    if source.kind == "postgres":
        source.sql("ANALYZE t")


def was_cut_by_key(project):
    """Such windows leave the watermark where it was."""
    windows = project.json("history", "t")["window_list"]
    assert len(windows) >= 3
    return len({window["to"] for window in windows[:-1]}) == 1


def test_a_first_load_is_cut_by_key_on_request(project, pair):
    source, sink = pair
    fill_scattered(source)
    source.insert("t", (ROWS, "no position", None))
    run = project.job(mode="append", watermark=BY_KEY).run()
    assert was_cut_by_key(project)
    assert run["rows_read"] == ROWS + 1
    assert project.written() == 0
    assert sink.rows("t") == source.rows("t")


def test_otherwise_readers_of_the_sink_get_rows_in_time_order(project, postgres_pair):
    fill_scattered(postgres_pair[0])
    project.job(watermark=BY_TIME).run()
    assert not was_cut_by_key(project)


def test_a_later_backlog_is_cut_by_value(project, postgres_pair):
    source, sink = postgres_pair
    fill(source, [(-1, "old", at(-3600))])
    project.job(watermark=BY_KEY).run()
    source.insert("t", *((number, "new", scattered(number)) for number in range(ROWS)))
    assert project.run()["windows"] == 3
    newest = project.lines("history", "t")[0]["window_list"]
    assert len({window["to"] for window in newest}) == 3
    assert sink.count("t") == ROWS + 1


@pytest.mark.parametrize("other", [{"step": "1d"}, {"start": at(0)}])
def test_a_step_or_a_start_rules_it_out(project, sqlite_pair, other):
    refusal = project.job(watermark=BY_KEY | other).command("check", status=None)
    assert refusal.returncode != 0
    assert 'first_load cannot be "by_key" with a step or a start' in refusal.stderr


def test_rows_that_stay_in_the_tail_leave_windows_empty(project, postgres_pair):
    source, sink = postgres_pair
    fill_scattered(source)
    source.sql("UPDATE t SET at = at + interval '1 year' * 100 WHERE id < 21000")
    project.job(mode="append", watermark=BY_KEY).run()
    assert project.written() == 0
    assert sink.rows("t") == source.rows("t")


@pytest.mark.parametrize("index", [", KEY (at)", ""], ids=["on request", "without an index"])
@pytest.mark.parametrize(
    ("declared", "parts"),
    [
        ("varchar(9) CHARSET latin1", "'ä', 'Z\\\\'"),
        ("varchar(9) CHARSET cp932", "_cp932 x'82a0', _cp932 x'8790'"),  # returns as 81e0
        ("binary(2)", "x'005c', x'ff00'"),
        ("enum('z', 'a')", "'z', 'a'"),
        ("date", "'0000-00-00', '2026-01-01'"),
    ],
    ids=["text", "text that changes in UTF-8", "binary", "enum", "zero date"],
)
def test_no_mysql_key_loses_or_doubles_a_row(project, ends, declared, parts, index):
    source, sink = ends("mysql", "mysql")
    source.sql("SET sql_mode = 'ANSI_QUOTES'")
    source.sql("CREATE TABLE numbers (id int, at datetime)")
    source.insert("numbers", *((number, scattered(number)) for number in range(ROWS)))
    source.sql(
        f"CREATE TABLE t (part {declared}, id int, at datetime, PRIMARY KEY (part, id){index})"
    )
    source.sql(f"INSERT INTO t SELECT ELT(1 + (id & 1), {parts}), id, at FROM numbers")
    source.sql("ANALYZE TABLE t")
    project.job(mode="append", watermark=BY_KEY if index else BY_TIME).command("run", seconds=60)
    assert sink.sql(COUNTS) == [(ROWS, ROWS)]


@pytest.mark.parametrize("kind", ["postgres", "odbc_postgres"])
def test_a_key_of_a_composite_type_ends_windows(project, ends, kind):
    source, sink = ends(kind, "sqlite")
    source.sql(
        f"""CREATE TYPE pair AS (a int, b int);
            CREATE TABLE t (k pair PRIMARY KEY, id int, at timestamp);
            INSERT INTO t SELECT (i / 7, i)::pair, i, timestamp '{at(0)}' + i * interval '1s'
            FROM generate_series(1, {ROWS}) i;
            CREATE INDEX ON t (at); ANALYZE t"""
    )
    project.job(mode="append", watermark=BY_KEY).run()
    assert was_cut_by_key(project)
    assert sink.sql(COUNTS) == [(ROWS, ROWS)]


def test_a_killed_load_goes_on_by_key_and_takes_the_edits_made_meanwhile(project, postgres_pair):
    source, sink = postgres_pair
    generate(source, 200_000, f"timestamp '{at(0)}' + i * 7919::bigint % 200000 * interval '1s'")
    kill_at_row(project.job(watermark=BY_KEY), source, 181_000, lambda: sink.count("t") > 170_000)
    source.sql("UPDATE t SET note = 'edited', at = '2026-04-01' WHERE id IN (5, 190000)")
    assert project.run()["rows_read"] == 20_000 + 1  # the last window, and row 5 again
    assert sink.rows("t") == source.rows("t")
