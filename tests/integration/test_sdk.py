"""The installed SDK, as somebody outside the project uses it."""

import json
import re
import sqlite3
from decimal import Decimal

import pytest

from harness.builds import unless_sanitized
from harness.project import Project
from harness.sdk import SHIPPED_PLUGINS, conformance, execute, exported_symbols

ENTRY = ["floodmark_plugin_entry"]


def test_each_shipped_plugin_exports_just_the_entry_symbol():
    exports = {file.stem: exported_symbols(file) for file in SHIPPED_PLUGINS.glob("*.so")}
    assert {"http", "postgres", "sqlite"} <= exports.keys()
    assert exports == dict.fromkeys(exports, ENTRY)


def test_the_sdk_includes_only_itself_and_the_standard_libraries(sdk):
    text = "".join(file.read_text() for file in sdk.prefix.rglob("*.[ch]*") if file.suffix != ".a")
    assert set(re.findall(r'#include [<"](\w+)/', text)) == {"floodmark", "sys"}


@unless_sanitized("a plain plugin cannot link a sanitized SDK")
def test_a_new_plugin_builds_conforms_and_runs_as_it_stands(sdk, project):
    assert "  cd acme" in project.command("new-plugin", "acme").stdout.splitlines()
    acme = Project(project.folder / "acme")
    sdk.cmake(acme.folder, acme.folder / "build")
    assert exported_symbols(acme.folder / "build/acme.so") == ENTRY

    passed, _ = conformance(acme, "mine")
    assert {"source.bounds", "source.ties", "source.cancel", "source.memory"} <= passed.keys()
    assert [acme.written(), acme.written()] == [10, 0]
    # The eleventh shares its stamp with the tenth.
    acme.file.write_text(acme.file.read_text().replace("events = 10", "events = 11"))
    assert acme.written() == 1
    copy = sqlite3.connect(acme.folder / "copy.db")
    assert copy.execute("SELECT count(*), sum(id) FROM events").fetchall() == [(11, 66)]


@pytest.mark.parametrize("name", ["../acme", "Acme", "1st", "a b", ""])
def test_a_new_plugin_needs_a_plain_name(project, name):
    assert "cannot name a connector" in project.command("new-plugin", name, status=64).stderr


def test_a_new_plugin_is_never_written_over_a_folder(project):
    (project.folder / "acme").mkdir()
    assert "it exists" in project.command("new-plugin", "acme", status=1).stderr
    assert not list((project.folder / "acme").iterdir())


def check_listing(project, plugins, sink):
    uploads = project.folder / "uploads"
    (uploads / "deep").mkdir(parents=True)
    for name in ("a", "deep/b", ".hidden"):
        (uploads / name).write_text(name)
    project.daemon["plugin_path"] = [str(plugins)]
    project.connect(source={"connector": "listing", "url": "."}, sink=sink)
    project.job("uploads", watermark={"column": "changed_at"})

    assert {"source.bounds", "source.discover"} <= conformance(project, "source")[0].keys()
    assert [project.written(), project.written()] == [2, 0]
    (uploads / "a").write_text("longer")
    assert project.written() == 1
    assert sink.sql("SELECT path, bytes FROM uploads ORDER BY 1") == [("a", 6), ("deep/b", 6)]
    assert "is not a folder" in project.job("uploads", source={"table": "absent"}).error()


def test_the_example_source_builds_with_pkg_config(sdk, project, new_sqlite, tmp_path):
    source = sdk.examples / "listing/listing.cpp"
    execute("c++", "-std=c++20", "-shared", source, "-o", tmp_path / "listing.so", *sdk.flags())
    assert exported_symbols(tmp_path / "listing.so") == ENTRY
    check_listing(project, tmp_path, new_sqlite())


def test_the_example_source_builds_with_clang_and_libcxx(sdk, project, new_sqlite, tmp_path):
    settings = ("-DCMAKE_CXX_COMPILER=clang++-19", "-DCMAKE_CXX_FLAGS=-stdlib=libc++")
    sdk.cmake(sdk.examples / "listing", tmp_path / "build", *settings)
    assert "libc++.so" in execute("readelf", "--dynamic", tmp_path / "build/listing.so")
    check_listing(project, tmp_path / "build", new_sqlite())


@pytest.fixture
def jsonl(sdk, project):
    project.daemon["plugin_path"] = [str(sdk.example("jsonl"))]
    (project.folder / "out").mkdir()
    project.connect(sink={"connector": "jsonl", "url": "out"})
    return project.folder / "out"


def test_the_example_sink_conforms(sdk, project, jsonl):
    assert exported_symbols(sdk.example("jsonl") / "jsonl.so") == ENTRY
    assert {"sink.atomic", "sink.fence", "sink.memory"} <= conformance(project, "sink")[0].keys()


def test_the_example_sink_writes_each_type_as_json(project, jsonl, new_postgres):
    source = new_postgres()
    source.sql(
        "CREATE TABLE t (id int PRIMARY KEY, s smallint, l bigint, b boolean, f real, g float8,"
        " d numeric(10,3), day date, t time, wall timestamp, at timestamptz, u text, z bytea)"
    )
    source.sql(
        "INSERT INTO t VALUES (1, -2, 9007199254740993, true, 0.5, 'NaN', -0.05, '1969-12-31',"
        " '23:59:59.5', '1969-12-31 23:59:59.000001', '2024-02-29 12:00+02', E'\"é\\n', '\\x00ff')"
    )
    project.connect(source=source)
    project.job(
        source={"table": "t"}, sink={"table": "t"}, mode="append", watermark={"column": "id"}
    )
    assert project.written() == 1
    source.sql("INSERT INTO t (id) VALUES (2)")
    assert [project.written(), project.written()] == [1, 0]

    text = "".join(file.read_text() for file in sorted(jsonl.glob("t/*/rows.jsonl")))
    first, second = (json.loads(line, parse_float=Decimal) for line in text.splitlines())
    assert list(first.values()) == [
        *(1, -2, 9007199254740993, True, Decimal("0.5"), "NaN", Decimal("-0.050"), "1969-12-31"),
        *("23:59:59.500000", "1969-12-31T23:59:59.000001", "2024-02-29T10:00:00.000000Z"),
        *('"é\n', "00ff"),
    ]
    assert second == dict.fromkeys(first) | {"id": 2}
