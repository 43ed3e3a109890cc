"""A proxy between floodmark and a store, and what S3 may answer through it."""

import base64

import pytest

from harness.delta import Delta
from harness.folders import globbed
from harness.http_proxy import HttpProxy


@pytest.fixture
def kind():
    return "minio"


@pytest.fixture
def store(request, kind):
    return request.getfixturevalue(kind)


@pytest.fixture
def proxy(request, project, kind):
    with HttpProxy(request.getfixturevalue(f"{kind}_server").port) as made:
        project.environment |= {"http_proxy": made.url, "no_proxy": "", "NO_PROXY": ""}
        yield made


def behind(proxy, store, connector):
    return store.connection(connector, endpoint=f"http://{proxy.address}")


def s3_error(status, code):
    details = f"<Code>{code}</Code><Message>Because.</Message><RequestId>R1</RequestId>"
    return status, f"<Error>{details}</Error>".encode()


@pytest.mark.parametrize("kind", ["minio", "adls"])
def test_every_request_takes_the_proxy_with_its_login(project, write_to, store, proxy):
    proxy.login = "Basic " + base64.b64encode(b"me:p@ss").decode()
    project.environment["http_proxy"] = proxy.url.replace("//", "//me:p%40ss@")
    write_to(behind(proxy, store, "delta")).run()
    assert Delta(store).rows() == [(1,)]

    project.environment["http_proxy"] = proxy.url.replace("//", "//me:mistaken@")
    error = project.error()
    assert error.startswith("configuration") and "http_proxy" in error and "mistaken" not in error


@pytest.mark.parametrize("kind", ["minio", "adls"])
def test_a_login_that_the_proxy_refuses_for_a_tunnel_is_named(project, write_to, store, proxy):
    proxy.login = "Basic other"
    project.environment["https_proxy"] = proxy.url.replace("//", "//me:mistaken@")
    error = write_to(store.connection("delta", endpoint=f"https://{proxy.address}")).error()
    assert error.startswith("configuration") and "https_proxy" in error and "mistaken" not in error


@pytest.mark.parametrize(
    ("kind", "exempt"), [("minio", "example.com, 127.0.0.0/8"), ("adls", "127.0.0.1")]
)
def test_no_request_takes_the_proxy_to_an_exempt_host(project, write_to, store, proxy, exempt):
    project.environment["no_proxy"] = exempt
    write_to(store.connection("delta")).run()
    assert Delta(store).rows() == [(1,)]
    assert proxy.requests == []


def test_a_proxy_of_another_protocol_is_refused(project, write_to, store, proxy):
    project.environment["http_proxy"] = proxy.url.replace("http://", "socks5://me:hidden@")
    error = write_to(behind(proxy, store, "delta")).error()
    assert error.startswith("configuration") and "http_proxy" in error and "hidden" not in error


@pytest.mark.parametrize("code", ["RequestTimeout", "ExpiredToken"])
@pytest.mark.parametrize("file", [".parquet", "_delta_log/0"], ids=["by the SDK", "conditional"])
def test_a_timeout_or_an_expired_token_is_retried(project, write_to, store, proxy, code, file):
    proxy.rule = lambda method, path, _: method == "PUT" and file in path and s3_error(400, code)
    write_to(behind(proxy, store, "delta"), retry={"attempts": 2})
    failed = project.json("run", status=1)
    assert (failed["attempts"], failed["error"]["class"]) == (2, "transient")
    assert "Because." in failed["error"]["message"]
    assert "credentials" not in failed["error"]["hint"]
    proxy.rule = lambda *_: None
    project.run()
    assert Delta(store).rows() == [(1,)]


@pytest.mark.parametrize(
    ("status", "code", "advice"),
    [(400, "AuthorizationHeaderMalformed", "region"), (403, "RequestTimeTooSkewed", "clock")],
)
def test_a_lasting_refusal_has_its_own_hint(write_to, store, proxy, status, code, advice):
    proxy.rule = lambda method, path, _: (
        method == "PUT" and "probe" in path and s3_error(status, code)
    )
    message, _, hint = write_to(behind(proxy, store, "delta")).error().partition("Hint:")
    assert message.startswith("configuration") and "Because. (Request ID: R1)" in message
    assert advice in hint


def test_a_file_too_large_for_one_copy_is_published(write_to, store, proxy, tmp_path):
    refused = []

    def refuse_copies(_method, path, headers):
        if "x-amz-copy-source" in headers:
            refused.append(path)
            return s3_error(400, "InvalidRequest")  # as Amazon does above 5 GiB
        return None

    proxy.rule = refuse_copies
    write_to(behind(proxy, store, "parquet")).run()
    assert len(refused) == 1
    assert globbed(store.download("t", tmp_path / "t"), "parquet") == [(1,)]
    assert not [path for path in store.paths("") if path.endswith(".staged")]


def test_a_small_file_that_stays_unavailable_holds_back_no_earlier_one(
    project, store, proxy, new_sqlite
):
    for number in range(60):
        store.write(f"t/{number:02}.csv", f"id\n{number}\n".encode())
    proxy.rule = lambda _, path, __: "06.csv" in path and s3_error(400, "RequestTimeout")
    source = store.connection("csv", endpoint=f"http://{proxy.address}", settle_seconds=0)
    project.connect(source=source, sink=(sink := new_sqlite())).job(retry={"attempts": 1})
    error = project.error()
    assert error.startswith("transient") and "06.csv" in error
    assert sink.column("t", "id") == list(range(6))
