"""Values arrive exactly, or are refused with a way out, between any two databases."""

import decimal
import hashlib
import itertools
import struct

import pytest
from kinds import KINDS, pairs_from

WATERMARK = {"column": "id"}


def from_kinds(*source_kinds):
    pairs = [pair for source in source_kinds for pair in pairs_from(source)]
    return pytest.mark.parametrize("kinds", pairs, ids="-".join)


from_postgres = from_kinds("postgres", "odbc_postgres")
from_mysql = from_kinds("mysql", "odbc_mysql")


def fill(database, column_type, values):
    """Makes the table t, with one row for each value; a row's id is its value's place."""
    database.sql(f"CREATE TABLE t (id int PRIMARY KEY, v {column_type})")
    database.insert("t", *enumerate(values))


def texts(database, table="t", column="v"):
    """The column by id, as the database itself prints it."""
    as_text = "char" if database.kind == "mysql" else "text"
    return dict(database.sql(f'SELECT id, CAST("{column}" AS {as_text}) FROM {table}'))


def copy_or_refuse(project, *way_out):
    """Runs the job t, and returns the ids that it refused. Each must be explained."""
    project.job(on_bad_row="reject").run("t")
    refused = set()
    for row in project.lines("rejected", "t"):
        assert 'column "v"' in row["reason"]
        assert any(words in row["hint"] for words in way_out or ['type = "text"']), row
        refused.add(int(row["key"].removeprefix("id = ")))
    return refused


def copy_as_text(project, sink):
    project.job("as_text", source={"table": "t"}, sink={"table": "as_text"})
    project.jobs["as_text"]["columns"] = {"v": {"type": "text"}}
    project.save()
    project.run("as_text")
    return sink.column("as_text", "v")


TRICKY_TEXTS = [
    *(None, "", " ", "NULL", "null", "\\N", "\\", "\\\\n", "007", "1e5", "trailing  ", "  leading"),
    *("it's", '"quoted"', "a\tb", "a\rb", "a\nb", "a\r\nb", "?", "%s {fn now()}", "\x1a", "\\."),
    *("naïve €", "😀", "\ufeffmarked", "x" + "😀" * 300),
]


def test_tricky_texts_arrive_unchanged_when_loaded_and_when_merged(project, pair):
    source, sink = pair
    source.create("t", {"id": "int", "v": "text"}, key=["id"])
    project.job(watermark=WATERMARK)
    for first in (0, 100):
        source.insert("t", *enumerate(TRICKY_TEXTS, first))
        project.run()
    assert [value for (value,) in sink.sql("SELECT v FROM t ORDER BY id")] == TRICKY_TEXTS * 2
    project.command("verify", "t")


@from_postgres
def test_a_numeric_without_precision_never_becomes_a_double(project, ends, kinds):
    source, sink = ends(*kinds)
    values = ["0.1", "1234567890" * 5, "-0." + "9" * 50, "1.500", "NaN"]
    fill(source, "numeric", values)
    project.job().run()
    assert texts(sink) == dict(enumerate(values))


@from_postgres
def test_odd_doubles_are_exact_or_refused(project, ends, kinds):
    source, sink = ends(*kinds)
    values = ["NaN", "Infinity", "-Infinity", "-0", "5e-324", "1.7976931348623157e+308", "0.1"]
    fill(source, "double precision", values)
    lacking = {"postgres": set(), "sqlite": {0, 3}, "mysql": {0, 1, 2}}[sink.kind]
    if sink.kind == "mysql" and sink.server.is_mariadb:
        lacking |= {3}
    assert copy_or_refuse(project) == lacking
    assert {key: struct.pack("d", value) for key, value in sink.sql("SELECT id, v FROM t")} == {
        key: struct.pack("d", float(text)) for key, text in enumerate(values) if key not in lacking
    }
    assert sorted(copy_as_text(project, sink)) == sorted(values)


@from_kinds("postgres", "odbc_postgres", "mysql", "odbc_mysql")
def test_single_floats_keep_all_their_bits(project, ends, kinds):
    source, sink = ends(*kinds)
    values = [1.2345677614212036, 3.4028234663852886e38, 1.1754943508222875e-38, 16777215.0]
    fill(source, "float4", values)
    project.job().run()
    widened = {"postgres": "v::float8", "mysql": "v + 0e0", "sqlite": "v"}[sink.kind]
    arrived = [value for (value,) in sink.sql(f"SELECT {widened} FROM t ORDER BY id")]
    assert [struct.pack("f", value) for value in arrived] == [struct.pack("f", v) for v in values]


@from_postgres
def test_far_timestamps_are_exact_or_refused(project, ends, kinds):
    source, sink = ends(*kinds)
    values = ["infinity", "-infinity", "0044-03-15 12:00:00 BC", "12345-06-07 08:09:10"]
    values += ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "1969-12-31 23:59:59.000001"]
    fill(source, "timestamp", values)
    lacking = {"postgres": set(), "sqlite": {0, 1}, "mysql": {0, 1, 2, 3}}[sink.kind]
    if kinds == ("postgres", "odbc_postgres"):  # it cannot know what is behind the driver
        lacking = {0, 1}
    assert copy_or_refuse(project) == lacking
    assert {key: text.removesuffix(".000000") for key, text in texts(sink).items()} == {
        key: text for key, text in enumerate(values) if key not in lacking
    }
    assert sorted(copy_as_text(project, sink)) == sorted(values)


POSTGRES_VALUES = {
    "uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    "json": '{"b": 1.10,  "a": 12345678901234567890123, "a": null}',
    "jsonb": '{"a": [1, "😀"]}',
    "interval": "1 year 2 mons -3 days +04:05:06.000007",
    "bytea": "\\x00ff5c090a27" + "80" * 300,
    "mood": "so so",
    "percent": "99.50",
    "inet": "2001:db8::1/64",
    "int[]": "{{1,NULL},{3,4}}",
    "timestamptz": "1969-07-20 20:17:40.5+00",
    "time": "23:59:59.999999",
    "boolean": "true",
    "char(5)": "ab",
}


@from_postgres
def test_postgres_types_come_back_from_any_database(project, ends, new_postgres, kinds):
    source, sink = ends(*kinds)
    back = new_postgres()
    columns = ", ".join(f'"{name}" {name}' for name in POSTGRES_VALUES)
    for database in (source, back):
        database.sql("CREATE TYPE mood AS ENUM ('sad', 'so so')")
        database.sql("CREATE DOMAIN percent AS numeric(5,2)")
        database.sql(f"CREATE TABLE t (id int PRIMARY KEY, {columns})")
    source.insert("t", (1, *POSTGRES_VALUES.values()), (2, *[None] * len(POSTGRES_VALUES)))
    project.connect(back=back).job()
    project.job("back", source={"connection": "sink", "table": "t"}, sink={"connection": "back"})
    project.run("t")
    project.run("back")
    whole_rows = "SELECT t::text FROM t ORDER BY id"
    assert back.sql(whole_rows) == source.sql(whole_rows)
    project.command("verify", "t")
    if kinds == ("postgres", "postgres"):
        types = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute"
        types += " WHERE attrelid = 't'::regclass ORDER BY attnum"
        assert sink.sql(types) == source.sql(types)


@from_mysql
@pytest.mark.parametrize("column_type", ["date", "datetime"])
def test_invalid_dates_are_refused_with_the_option_for_null(project, ends, kinds, column_type):
    source, sink = ends(*kinds)
    time = " 00:00:00" if column_type == "datetime" else ""
    values = [day + time for day in ("0000-00-00", "2020-00-15", "2020-02-31", "2020-02-29")]
    fill(source, f"{column_type} NOT NULL", values)
    if kinds[1] == "mysql":
        project.job().run()
        assert texts(sink) == dict(enumerate(values))
    else:
        error = project.job().error()
        assert all(part in error for part in ('"v"', "id = 0", 'invalid_dates = "null"'))
    project.job(source={"options": {"invalid_dates": "null"}}, sink={"table": "nulled"}).run()
    assert texts(sink, "nulled") == {0: None, 1: None, 2: None, 3: values[3]}


# Each type with a value in SQL, and the text that any other database shows for it.
MYSQL_VALUES = {
    "bigint unsigned": ("18446744073709551615", "18446744073709551615"),
    "int unsigned": ("4294967295", "4294967295"),
    "tinyint(1)": ("2", "2"),
    "bit(12)": ("b'101000000001'", "2561"),
    "bit(64)": ("0xFFFFFFFFFFFFFFFF", "18446744073709551615"),
    "time": ("'-838:59:59'", "-838:59:59"),
    "year": ("0", "0"),
    "set('a','b','c')": ("'a,c'", "a,c"),
    "enum('2','1','it''s')": ("'1'", "1"),
    "decimal(65,30)": ("9" * 35 + "." + "1" * 30, "9" * 35 + "." + "1" * 30),
    "varchar(5) CHARSET latin1": ("_latin1 0x80", "€"),
}


@from_mysql
def test_mysql_types_are_exact_everywhere(project, ends, kinds):
    source, sink = ends(*kinds)
    columns = ", ".join(f"c{i} {name}" for i, name in enumerate(MYSQL_VALUES))
    source.sql(f"CREATE TABLE t (id int PRIMARY KEY, flag bit(1), {columns})")
    project.job(watermark=WATERMARK)
    for key in (1, 2):  # loaded, then merged
        literals = ", ".join(literal for literal, _ in MYSQL_VALUES.values())
        source.sql(f"INSERT INTO t VALUES ({key}, {key - 1}, {literals})")
        project.run()
    project.command("verify", "t")
    if sink.kind == "mysql":
        assert sink.sql("SELECT * FROM t") == source.sql("SELECT * FROM t")
        assert [row[:2] for row in sink.sql("DESC t")] == [row[:2] for row in source.sql("DESC t")]
        return
    assert sink.column("t", "flag") == [False, True]
    for i, (_, text) in enumerate(MYSQL_VALUES.values()):
        assert texts(sink, column=f"c{i}") == {1: text, 2: text}


@from_kinds("mysql", "odbc_mysql", "sqlite")
def test_a_nul_byte_never_cuts_a_text_short(project, ends, kinds):
    source, sink = ends(*kinds)
    fill(source, "text", ["before\0after", "plain"])
    refused = copy_or_refuse(project, "on_bad_row")
    if sink.kind == "postgres":
        assert (refused, sink.rows("t")) == ({0}, [(1, "plain")])
    else:
        assert (refused, sink.rows("t")) == (set(), [(0, "before\0after"), (1, "plain")])


@from_kinds("sqlite")
def test_a_text_in_an_sqlite_integer_column_is_exact_or_refused(project, ends, kinds):
    source, sink = ends(*kinds)
    fill(source, "INTEGER", [7, "n/a"])
    if sink.kind == "sqlite":
        assert (copy_or_refuse(project), sink.rows("t")) == (set(), [(0, 7), (1, "n/a")])
    else:
        assert (copy_or_refuse(project), sink.rows("t")) == ({1}, [(0, 7)])
    assert copy_as_text(project, sink) == ["7", "n/a"]


@from_kinds("sqlite")
def test_no_sqlite_row_is_skipped_for_the_spelling_of_its_time(project, ends, kinds):
    source, sink = ends(*kinds)
    fill(source, "DATETIME", ["2026-03-01T10:00:00"])
    project.job(watermark={"column": "v", "grace": "0s"}).run()
    source.insert("t", (1, "2026-03-01 11:00:00"))  # as text, this sorts before the first
    assert project.written() == 1
    source.insert("t", (2, 1772366400))  # and a number sorts before all text
    assert project.written() == 1
    if sink.kind == "sqlite":
        assert sink.sql("SELECT * FROM t") == source.sql("SELECT * FROM t")
    else:
        assert sink.column("t", "v") == [f"2026-03-01 {hour}:00:00" for hour in (10, 11, 12)]


@pytest.mark.parametrize(
    ("declared", "kept", "altered"),
    [
        ("REAL", [2**53, 0.1, "1.5", "2026-03-01", b"07"], [2**53 + 1, -0.0, "1.50", "-1e-2"]),
        ("NUMERIC", [2**63 - 1, 1e300, "-7", "", "1-2", "e5"], [-0.0, "007", " -1e-5", "+7", ".5"]),
    ],
)
def test_an_sqlite_column_refuses_what_it_would_alter(
    project, sqlite_pair, declared, kept, altered
):
    source, sink = sqlite_pair
    fill(source, "", altered + kept)
    sink.sql(f"CREATE TABLE t (id int PRIMARY KEY, v {declared})")
    assert copy_or_refuse(project) == set(range(len(altered)))
    assert sink.count("t") == len(kept)


def test_an_sqlite_column_without_a_type_keeps_each_storage_class(project, sqlite_pair):
    source, sink = sqlite_pair
    fill(source, "", [7, "7", 7.5])
    project.job(watermark=WATERMARK).run()
    source.insert("t", (3, b"7"))
    project.run()
    assert sink.sql("SELECT v FROM t ORDER BY id") == [(7,), ("7",), (7.5,), (b"7",)]


# A source's type, the sink's, a value that fits, and those that a server would cut or round.
NARROWER = [
    ("text", "varchar(3)", "abc", ["abcd", "abc "]),
    ("numeric(10,3)", "decimal(5,2)", "1.5", ["1.005", "1000"]),
    ("numeric(10,3)", "smallint", "2", ["2.5", "40000"]),
    ("float8", "float4", "0.5", ["0.123456789012"]),
    ("timestamp", "date", "2026-03-01", ["2026-03-01 10:00:00"]),
    ("timestamp", "timestamp(3)", "2026-03-01 10:00:00.123", ["2026-03-01 10:00:00.1234"]),
    ("time", "time(0)", "10:00:00", ["10:00:00.5"]),
]
NARROWER_IN_MYSQL = [
    ("int", "tinyint unsigned", "255", ["256", "-1"]),
    ("int", "year", "2020", ["20"]),
    ("int", "bit(2)", "3", ["4", "-1"]),
    ("text", "char(5)", "ab", ["ab "]),
    ("text", "varchar(5) CHARSET latin1", "€", ["😀"]),
    ("text", "tinytext", "é" * 127, ["é" * 128]),
    ("text", "enum('a','b') COLLATE utf8mb4_general_ci", "a", ["A", "2", "c"]),
    ("text", "set('a','b')", "a,b", ["b,a"]),
    ("bytea", "binary(2)", "ab", ["a"]),
    ("float8", "double(5,2)", "1.25", ["1.255"]),
    ("timestamptz", "timestamp NULL", "2026-03-01 10:00:00Z", ["1960-01-01 00:00:00Z"]),
]


@pytest.mark.parametrize("sink_kind", ["postgres", "odbc_postgres", "mysql", "odbc_mysql"])
def test_what_an_existing_column_would_alter_is_refused(project, ends, sink_kind):
    source, sink = ends("postgres", sink_kind)
    cases = NARROWER + (NARROWER_IN_MYSQL if sink.kind == "mysql" else [])
    for side, database in enumerate((source, sink)):
        columns = ", ".join(f"v{i} {case[side]}" for i, case in enumerate(cases))
        database.sql(f"CREATE TABLE t (id int PRIMARY KEY, {columns})")
    fitting = [case[2] for case in cases]
    misfits = [(i, value) for i, case in enumerate(cases) for value in case[3]]
    source.insert("t", (-1, *fitting))
    for key, (i, value) in enumerate(misfits):
        source.insert("t", (key, *fitting[:i], value, *fitting[i + 1 :]))

    error = project.job(watermark=WATERMARK).error()
    assert all(part in error for part in (" t ", '"v0"', "id = 0", "on_bad_row"))
    assert sink.count("t") == 0

    project.job(watermark=WATERMARK, on_bad_row="reject").run()
    assert sink.column("t", "id") == [-1]
    reasons = {row["key"]: row["reason"] for row in project.lines("rejected", "t")}
    for key, (i, _) in enumerate(misfits):
        assert f'"v{i}"' in reasons[f"id = {key}"]


def test_an_sqlite_column_that_would_make_a_real_of_a_decimal_refuses_it(project, ends):
    source, sink = ends("postgres", "sqlite")
    fill(source, "numeric(30,2)", ["0.25", "1234567890123456789.01"])
    sink.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, v DECIMAL(10,2))")
    assert copy_or_refuse(project) == {1}
    assert sink.rows("t") == [(0, decimal.Decimal("0.25"))]


def test_a_thousand_columns_are_loaded_and_merged(project, pair):
    source, sink = pair
    source.create("t", {"id": "int"} | {f"c{i}": "int" for i in range(999)}, key=["id"])
    project.job(watermark=WATERMARK)
    values = list(range(999))
    values[::10] = [None] * 100  # a page of InnoDB is just too small for a thousand bigints
    for key in (1, 2):
        source.insert("t", (key, *values))
        project.run()
    assert sink.rows("t") == [(key, *values) for key in (1, 2)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_value_of_many_batches_arrives_whole(project, ends, kind):
    source, sink = ends(kind, kind)
    value = "a😀\\\n" * 500_000  # so that pieces end within characters and escapes
    source.create("t", {"id": "int", "v": "text"}, key=["id"])
    source.insert("t", (1, "small"), (2, value), (3, None))
    project.job().run()
    digests = [text and hashlib.sha256(text.encode()).digest() for _, text in sink.rows("t")]
    assert digests == [*(hashlib.sha256(text.encode()).digest() for text in ("small", value)), None]


def test_sakila_comes_back_equal_through_mysql_and_sqlite(
    project, outside_data, new_postgres, new_mysql, new_sqlite
):
    first, last = new_postgres(), new_postgres()
    first.psql("-f", "load.postgres.sql", cwd=outside_data / "sakila")
    stops = {"first": first, "mysql": new_mysql(), "sqlite": new_sqlite(), "last": last}
    project.connect(**stops)
    for source, sink in itertools.pairwise(stops):
        project.jobs.clear()
        project.job(sink, source={"connection": source, "tables": ["*"]}, sink={"connection": sink})
        assert sum(run["rows_written"] for run in project.lines("run")) == 46273

    tables = first.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    assert len(tables) == 15
    for (table,) in tables:
        whole_rows = f"SELECT t::text FROM {table} t ORDER BY 1"
        assert last.sql(whole_rows) == first.sql(whole_rows)
