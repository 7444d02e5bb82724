"""The viewer's page, in Chromium."""

import contextlib
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from program import raymill
from viewing import viewing

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install Debian's chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Fails a test whose page throws, breaks its security policy, or asks another host for anything."""
    faults = []

    def open_page(*parts):
        viewer = stack.enter_context(viewing(*parts))
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
        page = stack.enter_context(context).new_page()
        own = viewer.link.split("#")[0]
        page.on("pageerror", faults.append)
        page.on(
            "console", lambda line: line.type == "error" and "status of 4" not in line.text and faults.append(line.text)
        )
        page.on("request", lambda sent: (own not in sent.url or viewer.token in sent.url) and faults.append(sent.url))
        page.goto(viewer.link)
        settle(page)
        return page

    with contextlib.ExitStack() as stack:
        yield open_page
    assert faults == []


def settle(page):
    expect(page.locator(".pane").first).to_be_visible()
    expect(page.locator(".pane[aria-busy=true]")).to_have_count(0)


def field(page, label):
    return page.get_by_label(label, exact=True)


def enter(page, label, text):
    field(page, label).fill(str(text))
    field(page, label).blur()


def read_out(page, pane, x=0.5, y=0.5):
    """The pixel at these shares of the pane, and its value."""
    settle(page)
    box = field(page, pane).locator("canvas").bounding_box()
    page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
    expect(page.locator("#readout")).to_contain_text("value =")
    across, down, value = re.match(r"\w+ (\d+) +\w+ (\d+) +value = (\S+)", page.inner_text("#readout")).groups()
    return int(down), int(across), float(value)


def test_from_a_scan_to_a_volume(open_page):
    raymill("simulate parallel --views 90 --rows 6 --columns 96 --center 50.5 -o scan.h5")
    page = open_page("scan.h5 -o rec.npy")
    assert "#" not in page.url
    found = float(raymill("center scan.h5").stdout)
    assert float(field(page, "Centre").input_value()) == found
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowDown")
    field(page, "Filter").select_option("hann")
    field(page, "Stripes slider").fill("2")
    enter(page, "δ/β", 3)
    expect(field(page, "Slice").get_by_role("alert")).to_contain_text("--pixel-size")
    for label, text in (("Energy", "25keV"), ("Distance", "50mm"), ("Pixel", "2um")):
        enter(page, label, text)
    row, column, value = read_out(page, "Slice", 0.45, 0.6)

    page.get_by_text("Copy command").click()
    expect(page.get_by_role("status")).to_contain_text("Copied")
    line = page.evaluate("navigator.clipboard.readText()")
    for option in (f"--center {found + 0.5:g}", "--filter hann", "--stripes sorting", "--delta-beta 3", "--energy 25"):
        assert option in line
    page.get_by_text("Reconstruct all").click()
    page.get_by_role("button", name="Volume").click()
    assert value == pytest.approx(np.load("rec.npy")[4, row, column], abs=2e-3 * np.load("rec.npy").max().item())
    row, column, value = read_out(page, "XY")
    assert value == pytest.approx(np.load("rec.npy")[3, row, column], rel=1e-5)

    page.get_by_role("button", name="Scan").click()
    page.get_by_text("Reconstruct all").click()
    expect(page.locator(".failed")).to_contain_text("replaces nothing")
    page.get_by_text("Find centre").click()
    expect(field(page, "Centre")).to_have_value(f"{found:g}")


def test_a_drag_sends_few_requests_and_ends_at_its_last_value(open_page, scan):
    page = open_page(scan, "--center 31.5")
    asked = []
    page.on("request", lambda sent: "of=slice" in sent.url and asked.append(sent.url))
    field(page, "Centre slider").evaluate(
        "slider => { for (let at = 0; at <= 100; ++at) { slider.value = 20 + at / 10; slider.oninput(); } }"
    )
    settle(page)
    assert [re.search(r"--center=([\d.]+)", url)[1] for url in asked] == ["20", "30"]


def test_volume(open_page):
    values = np.random.default_rng(1).random((8, 1500, 1500), "f4")
    values[:, :, :500] = 2
    with h5py.File(f"{MARKUP}.h5", "w") as file:
        file["exchange/data"] = values
        file["exchange/data"].attrs.update(units=f"1/{MARKUP}", voxel_size_mm=[0.5, 0.002, 0.002])
    page = open_page(Path(f"{MARKUP}.h5"))
    row, column, value = read_out(page, "XY", 0.6, 0.4)
    assert value == pytest.approx(values[4, row, column], rel=1e-5)  # The picture itself holds means.
    expect(page.locator("#name")).to_have_text(f"{MARKUP}.h5")
    expect(page.locator("#readout")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 1

    page.mouse.down()
    page.mouse.up()
    assert [int(field(page, axis).input_value()) for axis in "YX"] == [row, column]
    layer, across, value = read_out(page, "YZ", 0.55, 0.3)
    assert value == pytest.approx(values[layer, across, column], rel=1e-5)

    for key in ("1", "ArrowDown", "+", "+", "Shift+ArrowRight"):
        page.keyboard.press(key)
    zoomed_row, zoomed_column, value = read_out(page, "XY", 0.5, 0.4)
    assert zoomed_row - 750 == pytest.approx((row - 750) / 2.25, abs=3)
    assert zoomed_column > 780
    assert value == pytest.approx(values[5, zoomed_row, zoomed_column], rel=1e-5)

    page.keyboard.press("0")
    enter(page, "High", 8)
    enter(page, "Low", 0)
    settle(page)
    with page.expect_download() as download:
        page.keyboard.press("e")
    picture = np.asarray(Image.open(download.value.path()).convert("L"))
    height, width = picture.shape
    assert picture[height // 2, width // 2 - height // 3] == 64
    assert (picture[-17] == 255).sum() == pytest.approx(height * 0.5 / 3, abs=2)  # The bar: 500 um of 3 mm.


@pytest.mark.parametrize(("options", "panes"), [("--scan-shape 6x4 -o maps.tif", 6), ("-o maps.csv", 3)])
def test_shifts(open_page, options, panes):
    raymill("simulate frames --columns 64 --rows 64 --scan-shape 6x4 --max-shift 3 -o frames.npy")
    raymill("register frames.npy --maps all.npy", options)
    page = open_page(options.split()[-1])
    expect(page.locator(".pane")).to_have_count(panes)
    field(page, "dx").locator("canvas").hover()
    expect(page.locator("#readout")).to_contain_text("value =")
    *place, value = re.findall(r"-?[\d.]+(?:e-\d+)?", page.inner_text("#readout"))
    assert float(value) == pytest.approx(np.load("all.npy")[1].squeeze()[tuple(map(int, place[::-1]))], abs=1e-4)


def test_without_the_token_the_page_shows_nothing(open_page, scan):
    page = open_page(scan, "--center 31.5")
    page.reload()
    settle(page)
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("token")
    assert "scan.h5" not in page.content()
