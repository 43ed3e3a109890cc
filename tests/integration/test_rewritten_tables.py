"""A table that is refilled, swapped or retyped while a run works on it."""

import pytest
from tables import fill, numbered

from harness.processes import wait_for
from harness.proxy import PASS, Proxy

WAITERS = """SELECT count(*) FROM pg_stat_activity
             WHERE datname = current_database() AND wait_event_type = 'Lock'"""
REWRITES = {
    "refill": "CREATE TEMP TABLE kept AS TABLE t; TRUNCATE t; INSERT INTO t TABLE kept",
    "new column": "ALTER TABLE t ADD luck float8 DEFAULT random()",
    "swap": "ALTER TABLE t RENAME TO old; CREATE TABLE t AS TABLE old",
}
WAYS = {
    "table": {"table": "t"},
    "view": {"table": "v"},
    "condition": {"table": "twin", "where": "id IN (SELECT id FROM t)"},
}


# To a snapshot from before such a change, PostgreSQL shows the table as empty.
@pytest.mark.parametrize("kind", ["postgres", "odbc_postgres"])
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_table_that_is_written_anew_is_not_taken_for_empty(project, ends, kind, way, rewrite):
    source, sink = ends(kind, "sqlite")
    fill(source, numbered(range(5)))
    source.sql("CREATE VIEW v AS TABLE t; CREATE TABLE twin AS TABLE t")
    project.job(source=WAYS[way] | {"columns": ["id"]}, sink={"table": "t"}).run()
    with source.session() as other:
        other.sql(f"BEGIN; {REWRITES[rewrite]}")
        run = project.start("run")
        wait_for(lambda: source.value(WAITERS), "the run to wait for the table")
        other.sql("COMMIT")
    assert run.wait() == 0
    assert sink.column("t", "id") == list(range(5))


@pytest.mark.parametrize("kind", ["postgres", "odbc_postgres"])
@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_sink_that_is_written_anew_is_not_taken_for_emptied(project, ends, kind, rewrite):
    source, sink = ends("postgres", kind)
    fill(source, numbered(range(5)))
    project.job(watermark={"column": "id"}, mode="append").run()
    source.insert("t", *numbered([5]))
    with sink.session() as other:
        other.sql(f"BEGIN; {REWRITES[rewrite]}")
        run = project.start("run")
        wait_for(lambda: sink.value(WAITERS), "the run to wait for the table")
        other.sql("COMMIT")
    assert run.wait() == 0, run.communicate()
    assert sink.column("t", "id") == list(range(6))


@pytest.mark.parametrize("kind", ["postgres", "odbc_postgres"])
def test_a_start_value_that_is_written_anew_is_not_taken_for_absent(project, ends, kind):
    source, sink = ends(kind, "sqlite")
    fill(source, numbered(range(5)))
    source.sql("CREATE TABLE marks AS SELECT 1 AS id")
    start = {"query": "SELECT max(id) FROM marks"}
    project.job(watermark={"column": "id", "start": start}, mode="append")
    with source.session() as other:
        other.sql("BEGIN; TRUNCATE marks; INSERT INTO marks VALUES (2)")
        run = project.start("run")
        wait_for(lambda: source.value(WAITERS), "the run to wait for the table")
        other.sql("COMMIT")
    assert run.wait() == 0, run.communicate()
    assert sink.column("t", "id") == [3, 4]


def test_a_reader_of_some_columns_does_not_take_it_for_empty_either(project, postgres_pair):
    source, sink = postgres_pair
    fill(source, numbered(range(5)))
    project.connect(source=source.as_reader()).job(source={"columns": ["id"]})
    source.sql(f"REVOKE ALL ON t FROM reader_{source.name}")
    source.sql(f"GRANT SELECT (id) ON t TO reader_{source.name}")
    with source.session() as other:
        other.sql(f"BEGIN; {REWRITES['refill']}")
        run = project.start("run")
        wait_for(lambda: source.value(WAITERS), "the run to wait for the table")
        other.sql("COMMIT")
    assert run.wait() == 0
    assert sink.column("t", "id") == list(range(5))


@pytest.mark.parametrize("kind", ["postgres", "mysql", "odbc_postgres", "odbc_mysql"])
def test_a_column_that_is_retyped_between_windows_loses_no_digit(project, ends, kind):
    source, sink = ends(kind, "postgres")
    source.create("t", {"id": "int", "price": "decimal"}, key=["id"])
    source.insert("t", *((number, 1) for number in range(70_000)))
    retype = "ALTER price TYPE" if source.kind == "postgres" else "MODIFY price"

    def retype_after_a_window(to_server, data):
        if to_server and data.endswith(b"COMMIT\0") and sink.has_table("t") and sink.count("t") > 0:
            proxy.rule = None
            source.sql(f"ALTER TABLE t {retype} decimal(12,4)")
            source.sql("UPDATE t SET price = 1.2345 WHERE id = 69999")
        return PASS

    with Proxy(sink.server.port, retype_after_a_window) as proxy:
        project.connect(sink=sink.through(proxy.port))
        hooks = {"after": [{"connection": "sink", "sql": "SELECT 1"}]}  # no reading ahead
        project.job(watermark={"column": "id"}, hooks=hooks).command("run", status=None)
    assert proxy.rule is None
    project.connect(sink=sink).run()
    assert str(sink.value("SELECT price FROM t WHERE id = 69999")) == "1.2345"
    assert sink.count("t") == 70_000


@pytest.mark.parametrize("kind", ["postgres", "mysql", "odbc_postgres", "odbc_mysql"])
@pytest.mark.parametrize(
    ("before", "after", "last"),
    [("bigint", "double precision", "7"), ("decimal(12,4)", "decimal(12,2)", "1.2345")],
)
def test_a_sink_that_is_retyped_between_windows_alters_no_value(
    project, ends, kind, before, after, last
):
    source, sink = ends("postgres", kind)
    source.sql(f"CREATE TABLE t (id int PRIMARY KEY, v {before})")
    source.sql("INSERT INTO t SELECT i, 1 FROM generate_series(1, 70000) i; ANALYZE t")
    source.sql(f"UPDATE t SET v = {last} WHERE id = 30000")
    retype = "ALTER v TYPE" if sink.kind == "postgres" else "MODIFY v"

    def retype_after_a_window(to_server, data):
        if to_server and b"COPY (" in data and sink.has_table("t") and sink.count("t") > 0:
            proxy.rule = None
            sink.sql(f"ALTER TABLE t {retype} {after}")
        return PASS

    with Proxy(source.server.port, retype_after_a_window) as proxy:
        project.connect(source=source.through(proxy.port))
        hooks = {"after": [{"connection": "sink", "sql": "SELECT 1"}]}  # no writing ahead
        job = project.job(watermark={"column": "id"}, hooks=hooks, on_bad_row="reject")
        job.command("run", status=None)
    assert proxy.rule is None
    assert sink.sql("SELECT v FROM t WHERE id = 30000") in ([], [(int(float(last)),)])


@pytest.mark.parametrize("kind", ["postgres", "odbc_postgres"])
def test_a_column_that_another_writer_adds_first_is_used(project, ends, kind):
    source, sink = ends("postgres", kind)
    fill(source, numbered(range(5)))
    project.job().run()
    source.sql("ALTER TABLE t ADD extra int DEFAULT 7")
    with sink.session() as other:
        other.sql("BEGIN; ALTER TABLE t ADD extra int")
        run = project.start("run")
        wait_for(lambda: sink.value(WAITERS), "the run to wait for the table")
        other.sql("COMMIT")
    assert run.wait() == 0
    assert sink.column("t", "extra") == [7] * 5


# Of two sessions that create one table at once, the later may be told that its row type exists.
@pytest.mark.parametrize("kind", ["postgres", "odbc_postgres"])
def test_a_name_that_is_taken_by_a_type_is_worth_another_attempt(project, ends, kind):
    source, sink = ends("postgres", kind)
    fill(source, numbered(range(5)))
    sink.sql("CREATE TYPE t AS ENUM ('taken')")
    assert project.job().json("run", status=1)["error"]["class"] == "transient"
