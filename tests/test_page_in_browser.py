"""The personal page in Chromium, where it and its driver are installed."""

import json
import os
import shutil

import pytest
from logs import date, periods
from pages import HOSTILE, events, hostile, readings, regular, span
from selenium import webdriver
from selenium.webdriver.common.by import By

import luteal

BROWSER, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
PEOPLE = {
    "regular": ([regular(), readings(224)], 224),
    "hostile": (hostile(), 224),
    "gaps": ([events(periods(0, 28, 57, 113, 141, 170, 600, 628, 657, 700, days=9))], 745),
    "pregnant": ([regular(), readings(240), span(230, None, "pregnancy")], 240),
}

pytestmark = pytest.mark.skipif(not (BROWSER and DRIVER), reason="needs chromium and chromedriver")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    for flag in [*FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


def visit(browser, path, width=360):
    """Open the page, and return what it asked for."""
    metrics = {"width": width, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get_log("browser")
    browser.get(path.as_uri())
    messages = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    return [
        message["params"]["request"]["url"]
        for message in messages
        if message["method"] == "Network.requestWillBeSent"
        and message["params"]["documentURL"] == path.as_uri()
    ]


def written(name, folder):
    source, today = PEOPLE[name]
    luteal.forecast(source, today=date(today), out=folder / "me.html")
    return folder / "me.html"


@pytest.mark.parametrize("name", PEOPLE)
def test_it_stands_alone_and_fits_a_phone(browser, tmp_path, name):
    path = written(name, tmp_path)
    assert visit(browser, path) == [path.as_uri()]
    assert browser.get_log("browser") == []
    browser.find_element(By.TAG_NAME, "summary").click()
    page = "document.documentElement"
    assert browser.execute_script(f"return {page}.scrollWidth - {page}.clientWidth") == 0

    headings = [int(h.tag_name[1]) for h in browser.find_elements(By.CSS_SELECTOR, "h1, h2, h3")]
    assert headings[:2] == [1, 2] and headings.count(1) == 1
    assert not browser.find_elements(By.CSS_SELECTOR, "svg:not([role=img][aria-label])")


def test_hostile_text_is_shown_as_text(browser, tmp_path):
    visit(browser, written("hostile", tmp_path))
    assert not browser.find_elements(By.CSS_SELECTOR, "img, script, [onerror]")
    assert HOSTILE in browser.find_element(By.CLASS_NAME, "as-of").text
    assert HOSTILE in browser.find_element(By.CSS_SELECTOR, "svg.nights").accessible_name


def test_its_policy_stops_whatever_slips_in(browser, tmp_path):
    path = written("regular", tmp_path)
    slipped = "<script>document.title = 'ran'</script><img src='beside.png'></main>"
    path.write_text(path.read_text("utf-8").replace("</main>", slipped), "utf-8")
    visit(browser, path)
    refusals = [e for e in browser.get_log("browser") if "Content Security Policy" in e["message"]]
    assert browser.title == "Your cycle" and len(refusals) == 2


def test_shades_darken_in_order_so_that_grey_tells_them_apart(browser, tmp_path):
    visit(browser, written("regular", tmp_path))
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    boxes = browser.find_elements(By.CSS_SELECTOR, "#calendar .key li:first-child i")
    colours = [box.value_of_css_property("background-color")[5:].split(",")[:3] for box in boxes]
    assert boxes[0].value_of_css_property("print-color-adjust") == "exact"
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    greys = [0.3 * int(red) + 0.59 * int(green) + 0.11 * int(blue) for red, green, blue in colours]
    assert len(greys) == 5 and all(greys[i] - greys[i + 1] > 20 for i in range(4))
