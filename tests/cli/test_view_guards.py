"""Who may use the viewer, which files it touches, and its limits."""

import contextlib
import shutil
import socket
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import files_here, raymill, read_scan, refused, write_scan
from scans import tiff_folder
from viewing import refusal, viewing


@pytest.fixture(scope="module")
def viewer(scan):
    with viewing(scan) as viewer:
        yield viewer


@pytest.fixture
def given(scan):
    """A folder to view, beside one whose name starts the same."""
    for folder in ("given", "given_not"):
        Path(folder).mkdir()
        shutil.copy(scan, folder)
    return Path("given")


def connect(viewer):
    return socket.create_connection(("127.0.0.1", viewer.port), timeout=20)


def test_it_listens_on_loopback_alone(viewer, scan):
    lines = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
    assert {line[1] for line in lines if line[3] == "0A" and line[1].endswith(f":{viewer.port:04X}")} == {
        f"0100007F:{viewer.port:04X}"
    }
    refused("view", scan, f"--port {viewer.port}", saying=[f"port {viewer.port}", "in use"])


@pytest.mark.parametrize("route", ["GET input", "GET picture", "GET command", "POST center", "POST run", "DELETE run"])
def test_every_request_needs_the_token(viewer, route):
    method, name = route.split()
    almost = viewer.token[:-1] + ("0" if viewer.token[-1] != "0" else "1")
    for header in (None, "Bearer ", f"Bearer {almost}", f"Bearer {viewer.token}0"):
        response = viewer.send(method, f"/api/{name}?token={viewer.token}", {"Authorization": header})
        assert "token" in refusal(response, 401)


def test_the_token_is_random_and_stays_out_of_sight(viewer, scan):
    with viewing(scan) as other:
        assert len(other.token) == 32
        assert other.token != viewer.token
    page = viewer.send("GET", "/", {"Authorization": None})
    assert viewer.token not in page.body.decode() + str(page.headers)
    assert "scan.h5" not in page.body.decode()
    assert "Set-Cookie" not in page.headers
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize("target", ["/", "/api/input"])
def test_host_and_origin(viewer, target):
    for host in ("localhost:1234", "127.0.0.1:1234", "[::1]:1234", "localhost"):
        assert viewer.send("GET", target, {"Host": host, "Origin": f"http://{host}"}).status == 200
    for host in ("other.example", "localhost.other.example:80", "127.0.0.11", "localhost:80@other.example", ""):
        assert "Host" in refusal(viewer.send("GET", target, {"Host": host}), 403)
    for origin in ("http://other.example", "null", "http://127.0.0.1:1", f"http://127.0.0.1:{viewer.port}.example"):
        assert "Origin" in refusal(viewer.send("GET", target, {"Origin": origin}), 403)


def test_no_file_is_served_by_name(viewer, scan):
    for target in ("/scan.h5", f"/{scan}", f"/../..{scan}", "/%2e%2e/main.js", "/api/../main.js", "/api/scan.h5"):
        refusal(viewer.send("GET", target), 404)


@pytest.mark.parametrize("option", ["--input", "--flats", "--output", "--overwrite", "--scratch", "--config"])
def test_the_page_sets_no_paths(viewer, option):
    assert option in refusal(viewer.ask_picture("slice", 0, f"--center 30 {option} 1"), 403)
    assert option in refusal(viewer.ask("POST", "run", f"{option} 1", output="new.npy"), 403)


def test_size_limits(viewer):
    assert "16384 bytes" in refusal(viewer.send("GET", "/", {f"X-{at}": "x" * 1000 for at in range(20)}), 431)
    assert "16384 bytes" in refusal(viewer.send("GET", "/" + "x" * 100_000), 431)
    assert "no body" in refusal(viewer.send("POST", "/api/center", body=b"x" * 100_000), 413)
    assert "no body" in refusal(viewer.send("POST", "/api/center", body=iter([b"x"])), 413)
    assert "4096" in refusal(viewer.ask_picture("projection", 0, width=10**6), 400)
    assert viewer.send("GET", "/", {"Range": "bytes=0-,0-,0-"}).body == viewer.send("GET", "/").body


def test_limits_on_connections_and_their_time(scan):
    with viewing(scan) as viewer, contextlib.ExitStack() as stack:
        slow, *silent = (stack.enter_context(connect(viewer)) for _ in range(64))
        assert b"64 connections" in stack.enter_context(connect(viewer)).recv(1000)
        slow.sendall(b"GET / HTTP/1.1\r\n")
        start = time.monotonic()
        for _ in range(4):
            time.sleep(1)
            slow.sendall(b"X: y\r\n")
        assert b"within 5 s" in slow.recv(1000)
        assert time.monotonic() - start < 8  # The time is the whole request's, not that since its last byte.
        assert {connection.recv(1000) for connection in silent} == {b""}
        stack.close()
        time.sleep(0.2)
        assert viewer.ask("GET", "input").status == 200


def link_symbolically(path, arrays):
    path.symlink_to("../given_not/scan.h5")


def link_data_set(name):
    def link(path, arrays):
        write_scan(path, {key: data for key, data in arrays.items() if key != name})
        with h5py.File(path, "a") as file:
            file[f"exchange/{name}"] = h5py.ExternalLink("../given_not/scan.h5", f"exchange/{name}")

    return link


def link_through_a_neighbour(path, arrays):
    link_data_set("theta")(path.with_name("neighbour.h5"), arrays)
    with h5py.File(path, "w") as file:
        file["exchange"] = h5py.ExternalLink("neighbour.h5", "exchange")


def link_virtually(path, arrays):
    data = arrays.pop("data")
    write_scan(path, arrays)
    layout = h5py.VirtualLayout(data.shape, data.dtype)
    layout[:] = h5py.VirtualSource("../given_not/scan.h5", "exchange/data", data.shape)
    with h5py.File(path, "a") as file:
        file.create_virtual_dataset("exchange/data", layout)


def store_externally(path, arrays):
    data = arrays.pop("data")
    write_scan(path, arrays)
    with h5py.File(path, "a") as file:
        file.create_dataset("exchange/data", data=data, external=str(Path("given_not/values").absolute()))


@pytest.mark.parametrize(
    "link",
    [
        link_symbolically,
        *map(link_data_set, ("data", "theta")),
        link_through_a_neighbour,
        link_virtually,
        store_externally,
    ],
)
def test_links_that_lead_outside_are_refused(given, scan, link):
    link(given / "linked.h5", read_scan(scan))
    for content in ("auto", "scan", "volume"):
        refused("view given/linked.h5 --as", content, saying=["outside", "--allow", "given_not"])
    with viewing("given/linked.h5 --allow given_not") as viewer:
        np.testing.assert_array_equal(viewer.picture("projection", 3), read_scan(scan)["data"][3])


def test_links_within_are_followed(given):
    (given / "latest.h5").symlink_to("scan.h5")
    Path("shortcut").symlink_to(given)
    with viewing("shortcut/latest.h5") as viewer:
        assert viewer.picture("projection", 0).shape == (5, 64)


@pytest.mark.parametrize(
    ("volume", "part"),
    [
        ("rec", "rec/slice_00002.tif"),
        ("rec.zarr", "rec.zarr/0/0/0/0"),
        ("rec.mhd", "rec.raw"),
        ("rec.npy", "rec.npy.json"),
    ],
)
def test_a_part_that_is_swapped_for_a_link_is_refused(given, scan, volume, part):
    raymill("recon", scan, "-o", given / volume)
    with viewing(given / volume) as viewer:
        viewer.picture("volume", 2, axis=0)
        shutil.copy(given / part, "given_not/copy")
        (given / part).unlink()
        (given / part).symlink_to(Path("given_not/copy").absolute())
        assert "outside" in refusal(viewer.ask_picture("volume", 2, axis=0), 403)
    if volume != "rec.zarr":
        refused("view", given / volume, saying=["outside", "given_not"])


@pytest.mark.parametrize("rewrite", [shutil.copyfile, shutil.move])
def test_a_scan_that_has_changed_is_refused(given, rewrite):
    with viewing("given/scan.h5 --center 31.5") as viewer:
        for _ in range(2):  # Its own outputs may come and go.
            viewer.json("POST", "run", output="old.npy")
            assert viewer.finished_run()["state"] == "done"
            for path in given.glob("old.*"):
                path.unlink()
        rewrite("given_not/scan.h5", "given/scan.h5")
        for response in (
            viewer.ask("POST", "run", output="new.npy"),
            viewer.ask_picture("slice", 1),
            viewer.ask("POST", "center"),
        ):
            assert "scan.h5 has changed; start the viewer again" in refusal(response, 409)
    assert not list(given.glob("new*"))


def test_a_folder_may_gain_an_output_but_not_a_frame(scan):
    frames = read_scan(scan)["data"]
    tiff_folder("a/p_{:03}.tif", frames[:80])
    with viewing("a --as scan --angles 0:180 --values line-integrals --center 31.5") as viewer:
        for output in ("first.h5", "second.h5"):
            viewer.json("POST", "run", output=output)
            assert viewer.finished_run()["state"] == "done"
        tiff_folder("a/p_{:03}.tif", frames[80:], first=80)
        viewer.json("POST", "run", output="third.h5")
        assert "has changed" in viewer.finished_run()["message"]


def test_it_writes_only_new_files_within(given):
    (given / "away").symlink_to("../given_not")
    (given / "dangling.npy").symlink_to("../given_not/new.npy")
    (given / "staged.npy.partial").symlink_to("../given_not")
    (given / "folder").mkdir()
    (given / "paired.npy.json").write_text("mine")
    before = files_here()
    with viewing("given/scan.h5 --center 31.5") as viewer:
        for output in (
            "../given_not/new.npy",
            Path("new.npy").absolute(),
            "away/new.npy",
            "staged.npy",
            "a/../../b",
            ".",
        ):
            assert "outside" in refusal(viewer.ask("POST", "run", output=output), 403)
        for output in ("scan.h5", "folder", "folder/", "dangling.npy"):
            assert "replaces nothing" in refusal(viewer.ask("POST", "run", output=output), 400)
        viewer.json("POST", "run", output="paired.npy")
        assert viewer.finished_run()["state"] == "failed"
        assert files_here() == before
        viewer.json("POST", "run", output="new/rec")
        assert viewer.finished_run()["state"] == "done"
    assert len(list((given / "new/rec").iterdir())) == 5
