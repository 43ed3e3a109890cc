"""What floodmark writes into Iceberg, pyiceberg reads back exactly, and can prune by."""

import datetime
import decimal
import hashlib
import uuid

import pyarrow as pa
import pytest

from harness.delta import ordered
from harness.odd_values import as_stored, create_odd_table


def test_pyiceberg_finds_sakila_as_it_is_in_the_source(project, sakila, lake):
    project.connect(source=sakila, sink=lake.connection())
    project.job("sakila", source={"tables": ["public.*"]})
    assert sum(report["rows_written"] for report in project.lines("run")) == 46_273
    names = [name for (name,) in sakila.sql("SELECT relname FROM pg_stat_user_tables")]
    assert len(names) == 15
    for name in names:
        assert lake.table(name).rows() == as_stored(sakila, lake.table(name)), name


def test_odd_values_are_exact_when_loaded_and_when_rewritten(project, new_postgres, lake, table):
    source = create_odd_table(new_postgres())
    project.connect(source=source, sink=lake.connection()).job(
        watermark={"column": "version"}
    ).run()
    assert table.rows() == as_stored(source, table)
    source.sql("UPDATE t SET version = 2 WHERE id = 9")
    assert project.written() == 1
    assert table.rows() == as_stored(source, table)
    project.command("verify", "t")


def test_far_times_are_exact_and_infinity_is_refused(project, new_postgres, lake, table):
    source = new_postgres()
    source.create("t", {"id": "int", "v": "timestamp"}, key=["id"])
    source.insert("t", (1, "0044-03-15 12:00:00 BC"), (2, "12345-06-07 08:09:10"), (3, "infinity"))
    project.connect(source=source, sink=lake.connection(partition_by=["month(v)"])).job()
    assert "id = 3" in project.error()
    source.sql("DELETE FROM t WHERE id = 3")
    project.run()
    micros = table.scan().sort_by("id")["v"].cast(pa.int64()).to_pylist()
    assert micros == source.value(
        "SELECT array_agg((extract(epoch FROM v) * 1e6)::bigint ORDER BY id) FROM t"
    )
    assert table.ids("v < '1970-01-01T00:00:00'") == [1]


def test_mysql_values_are_exact(project, odd_mysql_table, lake, table):
    source, wanted = odd_mysql_table
    project.connect(source=source, sink=lake.connection()).job()
    assert "0000-00-00" in project.error()
    project.job(source={"options": {"invalid_dates": "null"}}).run()
    assert table.rows() == [wanted]


def test_odd_names_a_nul_and_a_misfit_of_sqlite_arrive(project, new_sqlite, lake, table):
    source = new_sqlite()
    names = ["order", "Order Date", 'a"b', "naïve", "1; DROP TABLE t"]
    source.create("t", dict.fromkeys(names[:4], "int") | {names[4]: "text"}, key=["order"])
    source.insert("t", (1, 2, 3, 4, "a\0b"), (2, 2, "n/a", 5, None))
    sink = lake.connection(partition_by=["Order Date", "naïve", names[4]])
    assert "n/a" in project.connect(source=source, sink=sink).job().error()
    project.job(columns={'a"b': {"type": "text"}}).run()
    assert list(table.types()) == names
    assert table.rows() == [(1, 2, "3", 4, "a\0b"), (2, 2, "n/a", 5, None)]
    project.command("verify", "t")


def test_a_huge_value_and_a_thousand_columns_arrive(project, new_postgres, lake):
    source = new_postgres()
    source.sql("CREATE TABLE huge AS SELECT repeat('0123456789', 10000000) AS v")
    source.sql(f"CREATE TABLE wide AS SELECT {', '.join(f'{n} AS c{n}' for n in range(1000))}")
    project.connect(source=source, sink=lake.connection()).job("huge").job("wide").command("run")
    assert lake.table("huge").rows() == [("0123456789" * 10_000_000,)]
    assert lake.table("wide").rows() == [tuple(range(1000))]


def test_five_thousand_rows_of_a_megabyte_arrive(project, new_postgres, lake, table):
    source = new_postgres()
    query = "SELECT repeat(md5(n::text), 31250) AS v FROM generate_series(1, 5000) n"
    project.connect(source=source, sink=lake.connection()).job(source={"query": query}).run()
    texts = (hashlib.md5(b"%d" % n).hexdigest().encode() * 31250 for n in range(1, 5001))
    assert table.digests("v") == sorted(hashlib.md5(text).hexdigest() for text in texts)


def test_a_table_of_other_types_takes_only_what_it_holds_exactly(
    project, new_postgres, lake, table
):
    types = {
        "id": "uuid",
        "at": "time",
        "code": "fixed[2]",
        "sum": "decimal(4,1)",
        "name": "string",
    }
    table.create(types, required=["id", "name"])
    source = new_postgres()
    source.sql(
        """CREATE TABLE t (id text PRIMARY KEY, at time, code bytea, sum numeric(10,2), name text,
                           version int DEFAULT 1)"""
    )
    ids = [str(uuid.UUID(int=0xABC << 100 | number)) for number in range(7)]
    good = ("23:59:59.999999", b"\0\xff", "1.50", "a")
    misfits = ["24:00:00", b"abc", "1.55", None]
    source.insert("t", (ids[0].upper(), *good), (ids[1], *good), ("no uuid", *good))
    for place, misfit in enumerate(misfits):
        source.insert("t", (ids[2 + place], *good[:place], misfit, *good[place + 1 :]))
    project.connect(source=source, sink=lake.connection())
    assert (
        project.job(on_bad_row="reject", watermark={"column": "version"}).run()["rows_rejected"]
        == 5
    )
    assert "no uuid" not in str(table.metadata())

    source.sql(f"UPDATE t SET name = 'b', version = 2 WHERE id = '{ids[0].upper()}'")
    assert project.written() == 1
    stored = (datetime.time.max, b"\0\xff", decimal.Decimal("1.5"))
    assert table.rows(*types) == [
        (uuid.UUID(ids[0]), *stored, "b"),
        (uuid.UUID(ids[1]), *stored, "a"),
    ]


COLUMNS = """id int PRIMARY KEY, big bigint, amount numeric(20,2), ratio float8, day date,
             wall timestamp, at timestamptz, name text"""
ROWS = """SELECT i, (i - 30) * 10000000000, (i - 30) * 1.25, (i - 30) / 8.0,
                 date '1969-11-01' + i * 9,
                 timestamp '1969-12-31 20:00' + i * interval '17 min',
                 timestamptz '1968-06-01 00:00Z' + i * interval '20 days',
                 chr(233 + i / 10) || repeat('😀', 70) || i
          FROM generate_series({}, {}) i"""


def ids_where(source, condition):
    return [number for (number,) in source.sql(f"SELECT id FROM t WHERE {condition} ORDER BY id")]


def test_statistics_let_a_reader_skip_files_and_never_a_row(project, new_postgres, lake, table):
    source = new_postgres()
    source.sql(f"CREATE TABLE t ({COLUMNS})")
    project.connect(source=source, sink=lake.connection()).job(watermark={"column": "id"})
    for first in (0, 20, 40):
        source.sql(f"INSERT INTO t {ROWS.format(first, first + 19)}")
        source.sql("UPDATE t SET ratio = 'NaN', big = NULL WHERE id = 45")
        project.run()
    for condition in [
        "id = 20",
        "big < -100000000000",
        "big IS NULL",
        "amount >= 12.50",
        "amount = -13.75",
        "ratio <= -1.375",
        "day > '1970-10-20'",
        "wall < '1970-01-01T00:00:00'",
        "at >= '1970-08-10T00:00:00+00:00'",
        f"name = 'ì{'😀' * 70}39'",
    ]:
        assert table.ids(condition) == ids_where(source, condition) != [], condition
        assert len(table.planned_files(condition)) == 1, condition
    assert len(table.planned_files("ratio IS NAN")) == 1


@pytest.mark.parametrize(
    ("partition_by", "conditions"),
    [
        (
            ["year(at)", "hour(wall)"],
            ["at < '1969-01-01T00:00:00+00:00'", "wall = '1969-12-31T23:58:00'"],
        ),
        (["month(day)", "days(wall)"], ["day = '1969-12-25'", "wall >= '1970-01-01T00:00:00'"]),
        (["bucket(3, amount)", "bucket(2, day)"], ["amount = -1.25", "day = '1969-11-10'"]),
        (["bucket(3, name)", "bucket(2, id)"], [f"name = 'é{'😀' * 70}7'", "id = 7"]),
        (["truncate(1000, amount)", "truncate(1, name)"], ["amount = -1.25", "name < 'ê'"]),
    ],
    ids=lambda value: value[0],
)
def test_partitions_let_a_reader_skip_files_and_never_a_row(
    project, new_postgres, lake, table, partition_by, conditions
):
    source = new_postgres()
    source.sql(f"CREATE TABLE t ({COLUMNS}); INSERT INTO t {ROWS.format(0, 39)}")
    source.sql("INSERT INTO t (id) VALUES (99)")
    no_statistics = {"write.metadata.metrics.default": "none"}
    sink = lake.connection(partition_by=partition_by, table_properties=no_statistics)
    project.connect(source=source, sink=sink).job().run()
    files = len(table.planned_files())
    for condition in conditions:
        assert table.ids(condition) == ids_where(source, condition) != [], condition
        assert len(table.planned_files(condition)) < files - 1, condition
    assert table.ids("amount IS NULL AND wall IS NULL") == [99]


def test_any_value_can_be_a_partition_and_survives_a_rewrite(project, new_postgres, lake, table):
    source = new_postgres()
    kinds = {"s": "text", "day": "date", "at": "instant", "amount": "decimal", "flag": "boolean"}
    source.create("t", {"id": "int", "version": "int", **kinds}, key=["id"])
    source.insert(
        "t",
        (1, 1, "../../x" * 50, "2026-01-31", "2026-01-31 10:00:00.000001+00", "-1.50", True),
        (2, 1, "", "0001-01-01", "1969-12-31 00:00:00+00", "1.28", False),
        (3, 1, None, None, None, None, None),
    )
    project.connect(source=source, sink=lake.connection(partition_by=list(kinds)))
    project.job(watermark={"column": "version"}).run()
    source.sql("UPDATE t SET s = 'moved', version = 2 WHERE id = 3")
    project.run()
    partitions = [tuple(file["partition"].values()) for file in table.inspect("files")]
    assert ordered(partitions) == ordered(source.sql(f"SELECT {', '.join(kinds)} FROM t"))
    assert table.ids("amount = -1.50 AND flag = true") == [1]
    assert table.rows() == ordered(source.sql("SELECT * FROM t"))


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        ("hour(note)", "since that column is a string"),
        ("bucket(0, id)", "bucket(N, COLUMN)"),
        ("day(att)", '"att"'),
    ],
)
def test_a_partition_that_cannot_be_is_refused(project, source, lake, term, cause):
    error = project.connect(sink=lake.connection(partition_by=[term])).job().error()
    assert error.startswith("configuration") and cause in error
