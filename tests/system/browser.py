"""Opens incidents.html and names.html of the working folder in headless Chromium, and uses them."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By


def start():
    options = webdriver.ChromeOptions()
    for flag in ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", f"--user-data-dir={Path.cwd()}/browser",
                 *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def show(name, width=1200, scheme="light", media="screen"):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                            {"media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]})
    browser.get(Path(name).resolve().as_uri())


def find(selector, within=None):
    return (within or browser).find_elements(By.CSS_SELECTOR, selector)


def texts(selector, within=None):
    return [element.get_attribute("textContent") for element in find(selector, within)]


def check_clean():
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    page, window = browser.execute_script("return [document.documentElement.scrollWidth, innerWidth]")
    assert page <= window, (browser.current_url, page, window)


def check_layouts():
    for name in "incidents.html", "names.html":
        for width, scheme, media, dark in [(1200, "light", "screen", False), (360, "dark", "screen", True),
                                           (720, "dark", "print", False)]:
            show(name, width, scheme, media)
            check_clean()
            background = find("body")[0].value_of_css_property("background-color")
            assert (background != "rgba(255, 255, 255, 1)") == dark, background


def check_incidents():
    show("incidents.html")
    assert texts(".marks a") == ["2", "1"]
    neighbour = find("#finding-2")[0]
    assert texts(".legend b", neighbour) == ["shop.py (14475)", "shop.py (14475)", "sha256sum (14477)"]
    ActionChains(browser).move_to_element(find(".cause .band", neighbour)[0]).perform()
    readings = [text.split(": ") for text in texts(".reading", neighbour)]
    assert len({time for time, _ in readings}) == 1, readings
    assert all(45 < float(value.rstrip("%")) < 55 for _, value in readings), readings
    check_clean()


def check_sorting():
    show("incidents.html")
    table = find("table")[0]
    time, *_, who = find("th", table)
    assert texts("td:last-child", table)[0].startswith("shop.py")
    time.click()
    time.click()
    # By their words, 0.73ms, 2.50ms, 2.81s and 404ms would come in this order.
    assert texts("td:first-child", table) == [
        "0.73ms", "0.90ms", "0.94ms", "1.31ms", "2.50ms", "404ms", "2.81s", "3.22s", "1.77ms"]
    who.click()
    assert [name.split()[0] for name in texts("td:last-child", table)] == [
        "sh", "sha256sum", "shop.py", "sleep", "sleep", "timeout", "timeout", "[total]", "[interrupts]"]
    check_clean()


def frame(name):
    return next(each for each in find(".frames button") if each.get_attribute("textContent") == name)


def check_flame_graph_and_names():
    show("names.html")
    whole = frame("all").rect["width"]
    assert frame("<script>").rect["width"] < 0.9 * whole
    assert frame("<img>'&")
    frame("major_caller").click()
    assert frame("major_caller").rect["width"] == whole
    assert "<img>'&" not in texts(".frames button")
    frame("all").click()
    find(".flame input")[0].send_keys("MAJOR_")
    assert texts(".frames .match") == ["major_caller"]
    share = float(texts(".flame output")[0].split()[2].rstrip("%"))
    assert abs(share - 100 * frame("major_caller").rect["width"] / whole) < 1, share
    assert "<script>" in texts("td")
    assert any("</td></figure><script>alert(1)</script>" in text for text in texts("dd"))
    assert len(find("script")) == 1 and not find("img")
    check_clean()


with start() as browser:
    check_layouts()
    check_incidents()
    check_sorting()
    check_flame_graph_and_names()
