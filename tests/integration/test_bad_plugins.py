"""A bad plugin is refused by name or fails its own job, and the others go on."""

import pytest

from harness.sdk import execute


@pytest.fixture
def run_beside(project, sqlite_pair):
    """Runs a job that reads through a connector, and a sound job. Gives the first one's error."""
    source, sink = sqlite_pair
    source.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, note TEXT)")
    source.sql("INSERT INTO t VALUES (1, 'one'), (2, 'two')")

    def run(connector, **keys):
        project.connect(odd={"connector": connector, **source.settings}).job("t")
        ends = {"source": {"connection": "odd", "table": "t"}, "sink": {"table": "other"}}
        project.job("odd", retry={"attempts": 1}, **ends, **keys)
        reports = {report["job"]: report for report in project.lines("run", status=None)}
        assert reports["t"]["rows_written"] == 2
        assert sink.sql("SELECT count(*) FROM t") == [(2,)]
        return reports["odd"].get("error", {}).get("message")

    return run


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("newer_major", "it has version 2, not version 1"),
        ("throws_at_load", "let an exception escape: surprise"),
        ("crashes_at_load", "Segmentation fault"),
        ("throws_in_a_call", "let an exception escape: surprise"),
        ("crashes_in_a_call", "Segmentation fault"),
        ("lacks_a_column", "does not match its schema: it has 1 columns instead of 2"),
        ("has_a_short_column", 'column "id" has the wrong length'),
        ("lacks_a_buffer", 'column "note" has offsets but no data'),
        ("packs_unasked", "it packed its rows unasked"),
    ],
)
def test_a_faulty_plugin_fails_only_its_own_job(sdk, project, run_beside, fault, cause):
    sdk.add_broken(project, fault)
    message = run_beside(fault)
    assert fault in message
    assert cause in message


def test_a_plugin_that_hangs_in_a_call_times_out(sdk, project, run_beside):
    sdk.add_broken(project, "hangs_in_a_call")
    message = run_beside("hangs_in_a_call", stall_timeout="1s")
    assert "timed out" in message
    assert "hangs_in_a_call" in message


def test_a_newer_minor_version_is_used(sdk, project, run_beside):
    sdk.add_broken(project, "newer_minor")
    assert run_beside("newer_minor") is None


def test_each_bad_file_is_refused_by_name_and_the_rest_load(sdk, project):
    faults = ("newer_major", "duplicate", "crashes_at_load", "hangs_at_load", "sound")
    folder = sdk.add_broken(project, *faults)
    execute("cc", "-shared", "-xc", "-", "-o", folder / "no_entry.so", input="int other;")
    (folder / "not_a_library.so").write_text("text")

    done = project.command("connectors")
    for file, cause in {
        "newer_major.so": "it has version 2",
        "duplicate.so": "the connector sqlite comes from",
        "crashes_at_load.so": "Segmentation fault",
        "hangs_at_load.so": "hung",
        "no_entry.so": "does not export floodmark_plugin_entry",
        "not_a_library.so": "not a usable floodmark plugin",
    }.items():
        assert any(file in line and cause in line for line in done.stderr.splitlines()), file
        assert file not in done.stdout
    for file in ("sound.so", "sqlite.so", "postgres.so"):
        assert file in done.stdout


def test_a_check_counts_a_refused_plugin_against_the_configuration(sdk, project):
    sdk.add_broken(project, "newer_major")
    project.connect(odd={"connector": "newer_major", "url": "x"})
    assert 'connection "odd"' in project.command("check", "--offline", status=78).stderr
