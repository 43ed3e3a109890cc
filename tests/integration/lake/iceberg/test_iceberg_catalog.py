"""Signing in, vended credentials, and a catalog that fails."""

import itertools
import re
import time
import urllib.parse

import pytest
from tables import BY_TIME, numbered

from harness.catalog_front import CatalogFront, failure
from harness.proxy import PASS, Proxy
from harness.seaweed import KEY_IDS

ALL = list(range(1, 11))
NO_STORAGE = dict.fromkeys(["endpoint", "region", "access_key_id", "secret_access_key"], "")


def bearers(requests):
    return [request.headers["Authorization"] for request in requests]


def test_a_wrong_signature_is_not_retried(project, source, lake):
    report = (
        project.connect(sink=lake.connection(secret_access_key="wrong")).job().json("run", status=1)
    )
    assert (report["attempts"], report["error"]["class"]) == (1, "configuration")
    assert "AWS key" in report["error"]["hint"]


def test_requests_are_signed_for_any_service(project, source, lake, table):
    project.connect(
        sink=lake.connection(signing_name="s3tables", warehouse="s3://lake/")
    ).job().run()
    assert table.ids() == ALL


def test_the_catalog_gives_the_prefix_for_a_warehouse(project, source, front, lake):
    def configure(request):
        if request.path == "/v1/config?warehouse=a%20b%2Fc":
            return 200, {"defaults": {"prefix": "other"}, "overrides": {"prefix": "lake"}}
        return front.forward(request)

    front.rule = configure
    project.connect(
        sink=front.connection(prefix="", warehouse="a b/c", namespace="", token="t0ken")
    )
    project.job(sink={"table": f"{lake.name}.orders"}).run()
    assert lake.table("orders").ids() == ALL
    assert set(bearers(front.requests)) == {"Bearer t0ken"}


def test_the_levels_of_a_namespace_are_made_one_by_one(project, source, front):
    front.rule = lambda request: (
        (200, {}) if request.path.endswith(("config", "namespaces")) else failure(404)
    )
    project.connect(sink=front.connection()).job(sink={"table": '"a.b c"."t/../u"'}).error()
    assert front.requests[1].path == "/v1/lake/namespaces/a%1Fb%20c/tables/t%2F..%2Fu"
    made = [request.body for request in front.requests if request.path.endswith("namespaces")]
    assert [re.search(rb"\[.*\]", body)[0] for body in made] == [b'["a"]', b'["a","b c"]']


@pytest.mark.parametrize("life", [0, 3600], ids=["runs out", "is revoked"])
def test_an_oauth_token_is_renewed(project, source, front, table, life):
    valid, numbers = set(), itertools.count()

    def demand_token(request):
        if request.path == "/v1/oauth/tokens":
            form = dict(urllib.parse.parse_qsl(request.body.decode()))
            wanted = {"grant_type": "client_credentials", "scope": "catalog"}
            assert form == wanted | {"client_id": "me", "client_secret": "s&=cret"}
            valid.add(token := f"token{next(numbers)}")
            return 200, {"access_token": token, "token_type": "bearer", "expires_in": life}
        if request.headers["Authorization"].removeprefix("Bearer ") not in valid:
            assert life > 0
            return failure(419, "AuthenticationTimeoutException")
        valid.clear()
        return front.forward(request)

    front.rule = demand_token
    project.connect(sink=front.connection(catalog_client_id="me", catalog_client_secret="s&=cret"))
    assert project.job().run()["attempts"] == 1
    assert table.ids() == ALL


def test_a_token_for_one_table_is_used_to_commit(project, source, front):
    def give_token(request):
        status, answer = front.forward(request)
        return status, answer | {"config": {"token": "for-t"}}

    front.rule = give_token
    project.connect(sink=front.connection(token="t0ken")).job().run()
    assert bearers(request for request in front.requests if request.is_commit) == ["Bearer for-t"]


def test_a_token_appears_in_no_message(project, source, front):
    def echo(request):
        if request.path == "/tokens":
            return 200, {"access_token": "fetched-t0ken"}
        return failure(403, "ForbiddenException", f"not {request.headers['Authorization']}")

    front.rule = echo
    client = {"catalog_client_id": "me", "catalog_client_secret": "s3cret"}
    project.connect(sink=front.connection(token_url=f"{front.url}/tokens", **client)).job()
    done = project.command("run", "--log-level", "debug", status=1)
    assert "ForbiddenException: not Bearer ***" in done.stdout + done.stderr
    assert not re.search("t0ken|s3cret", done.stdout + done.stderr)


def test_a_long_message_is_not_cut_inside_a_token(project, source, front):
    token = "t0ken" * 1000
    front.rule = lambda _: failure(403, "ForbiddenException", f"not {token}")
    error = project.connect(sink=front.connection(token=token)).job().error()
    assert "not ***" in error and "t0ken" not in error


def test_azure_credentials_go_to_no_other_host(project, source, front, lake, table):
    def move_table(request):
        status, answer = front.forward(request)
        if request.is_load:
            answer["metadata"]["location"] = f"abfss://c@{elsewhere.url.removeprefix('http://')}/t"
        return status, answer

    table.create({"id": "long", "note": "string", "at": "timestamp"})
    with CatalogFront(lake) as elsewhere:
        front.rule = move_table
        project.connect(sink=front.connection(**NO_STORAGE, sas_token="sig=s3cret")).job()
        assert "no host of Azure Storage" in project.error()


def test_credentials_go_to_no_address_that_the_catalog_names(project, source, front, lake, table):
    with CatalogFront(lake) as elsewhere:
        named = dict.fromkeys(["uri", "oauth2-server-uri", "s3.endpoint"], elsewhere.url)
        front.rule = lambda request: (
            (200, {"overrides": named}) if "config" in request.path else front.forward(request)
        )
        project.connect(sink=front.connection(token="t0ken")).job().run()
        front.rule = lambda request: (307, {}, {"Location": elsewhere.url + request.path})
        assert "follows no redirect" in project.error()
        assert (elsewhere.requests, table.ids()) == ([], ALL)


@pytest.mark.parametrize("life_ms", [0, 3_600_000])
def test_vended_credentials_are_used_and_renewed(project, source, front, lake, table, life_ms):
    keys, used = iter(KEY_IDS[1:]), set()

    def note_key(_, data):
        used.update(re.findall(rb"Credential=(\w+)/", data))
        return PASS

    def vend(request):
        status, answer = front.forward(request)
        if (
            request.is_load
            and request.headers["X-Iceberg-Access-Delegation"] == "vended-credentials"
        ):
            key = {"s3.access-key-id": next(keys), "s3.secret-access-key": lake.server.secret}
            key["s3.session-token-expires-at-ms"] = str(int(time.time() * 1000) + life_ms)
            answer["config"] = {"s3.endpoint": f"http://127.0.0.1:{store.port}"}
            answer["storage-credentials"] = [
                {"prefix": "s3://lake", "config": key | {"s3.access-key-id": "too_wide"}},
                {"prefix": table.location, "config": key},
            ]
        return status, answer

    with Proxy(lake.server.s3_port, note_key) as store:
        front.rule = vend
        project.connect(sink=front.connection(**NO_STORAGE)).job().run()
    assert table.ids() == ALL
    assert len(used) >= 3 if life_ms == 0 else len(used) == 1


@pytest.mark.parametrize(
    "answer",
    [None, failure(500, "CommitStateUnknownException"), failure(409, "CommitFailedException")],
    ids=["none", "500", "409"],
)
def test_a_commit_that_was_made_is_found_by_reading(project, source, front, table, answer):
    project.connect(sink=front.connection()).job(mode="append", watermark=BY_TIME)
    front.at_next_commit(lambda request: front.forward(request) and answer)
    report = project.run()
    assert (report["attempts"], report["rows_written"], table.ids()) == (1, 10, ALL)


def test_a_refusal_that_cannot_be_checked_removes_no_file(project, source, front, table):
    def accept_and_refuse_a_copy(request):
        front.forward(request)
        front.rule = lambda _: failure(403)
        return failure(400)

    project.connect(sink=front.connection())
    project.job(mode="append", watermark=BY_TIME, retry={"attempts": 1})
    front.at_next_commit(accept_and_refuse_a_copy)
    assert project.error().startswith("outcome_unknown")
    front.rule = front.forward
    assert (project.written(), table.ids()) == (0, ALL)


def test_a_commit_that_is_made_after_its_timeout_counts_once(project, source, front, table):
    def hold_back(held):
        front.at_next_commit(lambda request: front.forward(held) and front.forward(request))
        return failure(504)

    project.connect(sink=front.connection()).job(mode="append", watermark=BY_TIME)
    front.at_next_commit(hold_back)
    assert project.run()["attempts"] == 3
    source.insert("t", *numbered([11]))
    project.run()
    assert table.ids() == [*ALL, 11]


@pytest.mark.parametrize(
    ("status", "error_class"),
    [(400, "permanent"), (403, "configuration"), (429, "transient"), (503, "outcome_unknown")],
)
def test_a_failed_commit_has_the_class_of_its_status(
    project, source, front, table, status, error_class
):
    front.rule = lambda request: failure(status) if request.is_commit else front.forward(request)
    error = project.connect(sink=front.connection()).job(retry={"attempts": 1}).error()
    assert error.startswith(f"{error_class}: cannot commit to the Iceberg table")
    assert f"HTTP status {status}: RESTException: as the test wants" in error
    assert (table.stored_files() != set()) == (error_class == "outcome_unknown")


@pytest.mark.parametrize(
    "answer",
    [
        (200, b"<html>"),
        (404, b"<html>"),
        (200, b'{"metadata":' + b"[" * 10**5 + b"]" * 10**5 + b"}"),
    ],
    ids=["html", "404", "deep"],
)
def test_what_is_no_catalog_is_not_taken_for_a_missing_table(project, source, front, answer):
    front.rule = lambda request: answer if request.is_load else front.forward(request)
    error = project.connect(sink=front.connection()).job().error()
    assert error.startswith("configuration: cannot load") and "Check the url" in error


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"token": "t0ken"}, "several ways to sign in"),
        ({"signing_name": "", "catalog_client_id": "me"}, "OAuth are incomplete"),
        ({"signing_name": "", "token": "a\r\nHost: b"}, "line break"),
        ({"table_properties": {"format-version": "3"}}, "format version 3"),
    ],
)
def test_options_that_make_no_sense_are_refused(project, source, lake, options, cause):
    error = project.connect(sink=lake.connection(**options)).job().error()
    assert error.startswith("configuration") and cause in error
