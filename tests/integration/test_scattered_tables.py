"""First loads of tables that are stored in key order, while their watermark jumps about."""

import pytest
from kills import kill_at_row
from tables import BY_TIME, at, fill, generate

ROWS = 50_000
IN_ORDER = 1
SCATTERED = 7919  # a prime, so that no two rows tie
ANALYZE = {"postgres": "ANALYZE t", "mysql": "ANALYZE TABLE t", "sqlite": "ANALYZE"}


def stamp(number, stride=SCATTERED):
    return at(number * stride % ROWS)


def fill_with_stride(source, stride):
    fill(source, [(number, f"row {number}", stamp(number, stride)) for number in range(ROWS)])
    source.sql(ANALYZE[source.kind])


def was_cut_by_key(project):
    """Such windows leave the watermark where it was."""
    windows = project.json("history", "t")["window_list"]
    assert len(windows) >= 3
    return len({window["to"] for window in windows[:-1]}) == 1


@pytest.mark.parametrize("kinds", ["postgres-postgres", "mysql-postgres", "sqlite-mysql"])
@pytest.mark.parametrize("stride", [IN_ORDER, SCATTERED])
def test_only_a_scattered_table_is_cut_by_key(project, ends, kinds, stride):
    source, sink = ends(*kinds.split("-"))
    fill_with_stride(source, stride)
    source.insert("t", (ROWS, "no position", None))
    run = project.job(mode="append", watermark=BY_TIME).run()
    # SQLite's index is too coarse for windows by value, if times are text.
    assert was_cut_by_key(project) == (stride == SCATTERED or source.kind == "sqlite")
    assert run["rows_read"] == ROWS + 1
    assert project.written() == 0
    assert sink.rows("t") == source.rows("t")


@pytest.mark.parametrize("stride", [IN_ORDER, SCATTERED])
def test_so_is_an_sqlite_table_with_times_as_numbers(project, ends, stride):
    source, sink = ends("sqlite", "sqlite")
    fill_with_stride(source, stride)
    source.sql("UPDATE t SET at = unixepoch(at)")
    project.job(mode="append", watermark=BY_TIME).run()
    assert was_cut_by_key(project) == (stride == SCATTERED)
    assert sink.rows("t") == source.rows("t")


def test_a_later_backlog_is_cut_by_value(project, postgres_pair):
    source, sink = postgres_pair
    fill_with_stride(source, SCATTERED)
    project.job(watermark=BY_TIME | {"start": at(0)}).run()
    assert not was_cut_by_key(project)
    assert sink.count("t") == ROWS - 1


def test_a_hook_gets_a_watermark_with_each_window(project, postgres_pair):
    source, sink = postgres_pair
    fill_with_stride(source, SCATTERED)
    sink.sql("CREATE TABLE log (reached timestamp PRIMARY KEY)")
    hook = {"connection": "sink", "sql": "INSERT INTO log VALUES (:watermark)"}
    run = project.job(watermark=BY_TIME, hooks={"after": [hook]}).run()
    assert sink.count("log") == run["windows"] == 3


def test_rows_that_stay_in_the_tail_leave_windows_empty(project, postgres_pair):
    source, sink = postgres_pair
    fill_with_stride(source, SCATTERED)
    source.sql("UPDATE t SET at = at + interval '1 year' * 100 WHERE id < 21000")
    source.sql("CLUSTER t USING t_pkey; ANALYZE t")
    project.job(mode="append", watermark=BY_TIME).run()
    assert project.written() == 0
    assert sink.rows("t") == source.rows("t")


@pytest.mark.parametrize(
    ("declared", "parts", "by_key"),
    [
        ("varchar(9) CHARSET latin1", ["ä", "B", "b ", "Z'\\"], True),
        ("binary(2)", [b"\0\0", b"\\'", b"\x80\xff", b"\xff\0"], True),
        ("enum('z', 'm', 'a')", ["z", "m", "a"], False),
        ("date", ["0000-00-00", "2026-01-01"], False),
    ],
    ids=["text", "binary", "enum", "date"],
)
def test_a_longer_key_is_used_only_if_it_can_end_windows(project, ends, declared, parts, by_key):
    source, sink = ends("mysql", "mysql")
    source.sql("SET sql_mode = 'ANSI_QUOTES'")
    source.sql(
        f"CREATE TABLE t (part {declared}, id int, at datetime, PRIMARY KEY (part, id), KEY (at))"
    )
    source.insert("t", *((parts[n % len(parts)], n, stamp(n)) for n in range(ROWS)))
    project.job(mode="append", watermark=BY_TIME).run()
    assert was_cut_by_key(project) == by_key
    assert sink.sql("SELECT count(*), count(DISTINCT id) FROM t") == [(ROWS, ROWS)]


def test_a_killed_load_goes_on_by_key_and_takes_the_edits_made_meanwhile(project, postgres_pair):
    source, sink = postgres_pair
    generate(source, 200_000, f"timestamp '{at(0)}' + i * 7919::bigint % 200000 * interval '1s'")
    kill_at_row(project.job(watermark=BY_TIME), source, 181_000, lambda: sink.count("t") > 170_000)
    source.sql("UPDATE t SET note = 'edited', at = '2026-04-01' WHERE id IN (5, 190000)")
    assert project.run()["rows_read"] == 20_000 + 1  # the last window, and row 5 again
    assert sink.rows("t") == source.rows("t")
