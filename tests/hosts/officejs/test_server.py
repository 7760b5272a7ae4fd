"""The guards and limits of akaike serve."""

import json
import ssl
import sys
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from xml.etree import ElementTree

import pytest
from hosts.officejs.harness import start_server

from akaike.worksheet import FUNCTIONS

CALL = json.dumps([["AIC", [-50, 2]]])


def send_request(server, path, body=None, headers=None):
    """Return (status, body, headers). A relative `path` gets the token."""
    url = urlsplit(server.url)
    if url.scheme == "https":
        connection = HTTPSConnection(url.netloc, context=ssl.create_default_context(cafile=server.certificate_path))
    else:
        connection = HTTPConnection(url.netloc)
    with closing(connection):
        connection.request(
            "GET" if body is None else "POST", path if path[:1] == "/" else url.path + path, body, headers or {}
        )
        response = connection.getresponse()
        return response.status, response.read(), response.headers


def run_job(server, path, body):
    """Return the last message."""
    return json.loads(send_request(server, path, body)[1].splitlines()[-1])


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("calls", {}, 200),
        ("/calls", {}, 403),
        ("/wrong-token/calls", {}, 403),
        ("/%C3%A9/calls", {}, 403),
        ("calls", {"Origin": "https://example.test"}, 403),
        ("calls", {"Origin": "null"}, 403),
        ("calls", {"Host": "example.test"}, 403),
        ("unknown", {}, 404),
    ],
)
def test_job_needs_own_host_origin_and_token(server, path, headers, status):
    assert send_request(server, path, CALL, headers)[0] == status


def test_only_the_metadata_is_readable_from_another_origin(server):
    origin = {"Origin": "https://example.test"}
    status, body, headers = send_request(server, "functions.json", headers=origin)
    assert (status, headers["Access-Control-Allow-Origin"]) == (200, "*")
    assert [function["id"] for function in json.loads(body)["functions"]] == list(FUNCTIONS)
    assert send_request(server, "taskpane.html", headers=origin)[0] == send_request(server, "/functions.json")[0] == 403


def test_server_listens_on_loopback_only(server):
    sockets = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
    port = f":{urlsplit(server.url).port:04X}"
    assert [fields[1] for fields in sockets if fields[1].endswith(port) and fields[3] == "0A"] == [f"0100007F{port}"]


def test_every_manifest_resource_is_defined_and_served(server):
    manifest = ElementTree.parse(server.certificate_path.with_name("akaike-manifest.xml"))
    resources = manifest.findall(".//{*}Resources/*/*")
    assert {element.get("resid") for element in manifest.iterfind(".//*[@resid]")} == {
        element.get("id") for element in resources
    }
    urls = [urlsplit(value) for element in manifest.iter() if "://" in (value := element.get("DefaultValue", ""))]
    assert {(url.scheme, url.hostname) for url in urls} == {("https", "localhost")}
    assert {send_request(server, url.path)[0] for url in urls} == {200}


def test_request_reads_no_path_and_leaves_no_file(server, tmp_path):
    (tmp_path / "private.csv").write_text("Model,AIC\na,80\nb,82\n")
    files = set(server.directory.rglob("*"))
    message = run_job(server, f"report?{urlencode({'name': tmp_path / 'private.csv'})}", "")
    assert "the file is empty" in message["errors"][0]
    assert run_job(server, "report?format=xlsx", "Model,AIC\na,80\nb,82\n")["content"]
    assert send_request(server, "../settings.json")[0] == send_request(server, "..%2Fpage.html.jinja")[0] == 404
    assert set(server.directory.rglob("*")) == files


@pytest.mark.parametrize(
    ("path", "body", "failure"),
    [
        ("calls", "not JSON", "could not be processed"),
        ("report?source=range", "{}", "could not be processed"),
        ("report?format=../x", "a", "Use one of"),
        ("report?n=many", "a", 'Observations is "many"'),
        ("report?bootstrap=2.5", "a", "whole number"),
    ],
)
def test_malformed_request_fails_alone(server, path, body, failure):
    assert failure in run_job(server, path, body)["failure"]
    assert run_job(server, "calls", CALL) == {"results": [[[104]]]}


@pytest.mark.skipif(sys.platform != "linux", reason="isolates its settings through XDG_CONFIG_HOME")
def test_size_and_time_limits_without_an_install(tmp_path):
    code = "from akaike.hosts.officejs import server as s; s.MAX_REQUEST_BYTES = 1000; s.UPLOAD_TIMEOUT_SECONDS = 0.2; s.JOB_TIMEOUT_SECONDS = 8"
    slow_call = ["AIC_OPTIMISM", ["gamma,weibull", "gamma", "shape=2,scale=1", 1000, 20000]]
    with start_server(tmp_path, is_installed=False, setup_code=code) as server:
        assert server.url.startswith("http://localhost:")
        assert send_request(server, "calls", "x" * 1001)[0] == 413
        assert send_request(server, "calls", "x", {"Content-Length": "2"})[0] == 408
        assert "limit of 8 seconds" in run_job(server, "calls", json.dumps([slow_call] * 10))["failure"]
        assert run_job(server, "calls", CALL) == {"results": [[[104]]]}
    assert list(tmp_path.iterdir()) == []
