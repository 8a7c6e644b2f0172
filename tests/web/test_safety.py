"""The page does not get stuck, lose work or let anyone in."""

import asyncio
import http.client
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from skerry.web import uploads
from skerry.web.workers import Lane, Workers

pytestmark = pytest.mark.slow

SOCKET = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
SOCKET["Sec-WebSocket-Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="
SOCKET_PATH = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"


def status_of(server, path, headers, method="GET"):
    return response_to(server, path, headers, method).status


def response_to(server, path, headers, method="GET"):
    with closing(http.client.HTTPConnection(urlsplit(server.address).netloc)) as connection:
        connection.request(method, path, headers=headers)
        return connection.getresponse()


@pytest.mark.parametrize(
    ("path", "headers", "welcome"),
    [("/?", {}, 200), ("/favicon.ico?", {}, 200), (SOCKET_PATH, SOCKET, 101)],
)
def test_only_its_own_page_with_the_token_gets_in(server, path, headers, welcome):
    address = urlsplit(server.address)
    token = address.query.partition("=")[2]
    cookie = {"Cookie": response_to(server, f"/?{address.query}", {}).getheader("Set-Cookie")}
    session = cookie["Cookie"].partition(";")[0].partition("=")[2]
    assert status_of(server, path, headers | {"Cookie": f"skerry-{address.port}={token}"}) == 403
    assert status_of(server, f"{path}&token={session}", headers) == 403
    assert status_of(server, f"{path}&{address.query}", headers) == welcome
    assert (
        status_of(server, path, headers | cookie | {"Origin": f"http://{address.netloc}"})
        == welcome
    )
    assert status_of(server, path, headers) == 403
    assert status_of(server, f"{path}&token=%C3%A9", headers) == 403
    for foreign in (
        {"Host": f"example.test:{address.port}"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert status_of(server, path, headers | cookie | foreign) == 403


def test_the_page_may_load_nothing_from_elsewhere(server):
    address = urlsplit(server.address)
    response = response_to(server, f"/?{address.query}", {})
    rules = map(str.split, response.getheader("Content-Security-Policy").split(";"))
    policy = {name: sources for name, *sources in rules}
    own = {f"ws://{host}:{address.port}" for host in ("127.0.0.1", "localhost")}
    own |= {"'self'", "'unsafe-inline'", "'unsafe-eval'", "data:", "blob:"}
    assert set(policy["default-src"]) == own
    assert policy["object-src"] == policy["frame-ancestors"] == ["'none'"]
    assert response.getheader("X-Content-Type-Options") == "nosniff"
    assert {"HttpOnly", "SameSite=Strict"} <= set(response.getheader("Set-Cookie").split("; "))


def test_it_listens_on_loopback_alone_and_limits_uploads(server):
    address = urlsplit(server.address)
    listening = [
        x.laddr
        for x in psutil.Process(server.process.pid).net_connections()
        if x.status == "LISTEN"
    ]
    assert listening == [("127.0.0.1", address.port)]
    too_long = {"Content-Length": str(2 * uploads.MOST_BYTES)}
    assert status_of(server, f"/?{address.query}", too_long, "POST") == 413
    assert status_of(server, f"/?{address.query}", {"Transfer-Encoding": "chunked"}, "POST") == 411


def test_the_browser_is_handed_an_address_that_works_once(start_server, tmp_path, monkeypatch):
    opened = tmp_path / "opened.txt"
    monkeypatch.setenv("BROWSER", f"sh -c 'echo $0 > {opened}.new; mv {opened}.new {opened}' %s")
    with start_server(opens_browser=True) as server:
        printed = f"/?{urlsplit(server.address).query}"
        while not opened.exists():
            time.sleep(0.05)
        handed = f"/?{urlsplit(opened.read_text().strip()).query}"
        first = response_to(server, handed, {})
        assert (first.status, status_of(server, handed, {})) == (200, 403)
        assert status_of(server, handed, {"Cookie": first.getheader("Set-Cookie")}) == 200
        assert [status_of(server, printed, {}) for _ in range(2)] == [200, 200]


def test_a_port_in_use_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "give another --port" in run("serve", "--port", taken.getsockname()[1]).err


def test_an_upload_cannot_name_a_file_on_the_server(user, examples):
    user.opens("Map files")
    user.sees("patches")
    source = (
        f"<SimpleSource><SourceFilename>{examples / 'cover.tif'}</SourceFilename></SimpleSource>"
    )
    band = f'<VRTRasterBand dataType="Byte" band="1">{source}</VRTRasterBand>'
    user.drops("a.tif", f'<VRTDataset rasterXSize="9" rasterYSize="9">{band}</VRTDataset>'.encode())
    user.is_told("may name other files")
    level = '{"identifier": "a", "layerInstances": null, "externalRelPath": "a.ldtkl"}'
    user.drops("a.ldtk", f'{{"defs": {{}}, "levels": [{level}]}}'.encode())
    user.is_told("its level is in 'a.ldtkl'")
    user.sees("patches")


def start_a_long_count(user):
    user.opens("Groups and districts")
    user.types("Rows", 13)
    user.types("Columns", 13)
    user.picks("Show", "The count alone")
    user.types("Size", 70)
    expect(user.view.locator(".command")).to_contain_text("--size 70")
    expect(user.view.get_by_role("button", name="Cancel")).to_be_visible()


def test_work_outlasts_a_cancel_a_crash_and_a_reload(visit, server):
    user, other = visit(server), visit(server)
    start_a_long_count(user)
    other.presses("Clear")
    other.sees("0 islands")
    user.presses("Cancel")
    user.is_told("Cancelled.")
    user.presses("Run again")
    expect(user.view.get_by_role("button", name="Cancel")).to_be_visible()
    for child in psutil.Process(server.process.pid).children():
        if child.status() != "zombie" and "spawn_main" in " ".join(child.cmdline()):
            child.kill()
    user.is_told("ended without an answer")
    user.types("Size", 4)
    user.sees("0 groups")
    user.tab.reload()
    user.sees("0 groups")
    assert len(user.takes("map.txt").read_text().split()) == 13
    user.presses("Undo")
    expect(user.view.get_by_label("Size")).to_have_value("70")
    user.opens("Islands")
    user.sees("9 islands")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_memory_limit_holds_and_nothing_is_left_on_exit(visit, start_server, ending):
    with start_server("--memory", "600MB") as server:
        user = visit(server)
        user.opens("Stencil")
        user.drops("a.txt", b"no picture")
        user.is_told("a.txt: it is not a picture")
        assert b"no picture" in [x.read_bytes() for x in server.folder.glob("*/*") if x.is_file()]
        user.opens("Groups and districts")
        user.types("Rows", 16)
        user.types("Columns", 16)
        user.types("Size", 100)
        user.is_told(" MB")
        children = psutil.Process(server.process.pid).children()
        server.process.send_signal(ending)
        assert server.process.wait(60) == 0
    assert not list(server.folder.iterdir())
    assert not [x for x in psutil.wait_procs(children, 5)[1] if x.status() != "zombie"]


def nap(seconds, _):
    time.sleep(seconds)
    return os.getpid()


def test_a_newer_job_ends_an_older_one_whose_answer_is_never_given():
    async def three_jobs(lane):
        first = asyncio.create_task(lane.run(partial(nap, 1000), print))
        await asyncio.sleep(0.1)
        return await asyncio.gather(first, *(lane.run(partial(nap, 0), print) for _ in range(2)))

    def in_a_loop():
        with closing(Workers(None)) as workers:
            return asyncio.run(three_jobs(Lane(workers)))

    with ThreadPoolExecutor(1) as thread:  # The browser's driver has this thread's loop.
        first, second, third = thread.submit(in_a_loop).result()
    assert (first, second) == (None, None)
    assert third.value not in (None, os.getpid())
