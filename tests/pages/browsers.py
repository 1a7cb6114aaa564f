"""One tab of Chromium or of Firefox, behind the few verbs that the tests need.

Playwright drives only its own build of Firefox, so the installed one is driven by Mozilla's Marionette.
"""

import json
import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_PATIENCE_S = 60
_RETURN = "\ue006"
"""The key's code in WebDriver."""


class Tab:
    def until(self, expression):
        """Wait for the page to be at rest and the expression to be true, and return its value."""
        deadline = time.monotonic() + _PATIENCE_S
        while not (value := self.value(f"!document.querySelector('[aria-busy]') && ({expression})")):
            assert time.monotonic() < deadline, f"{expression} stayed false on: {self.text('body')}"
            time.sleep(0.03)
        return value

    def sees(self, selector, text):
        self.until(f"{_one(selector)}?.innerText.includes({json.dumps(text)})")

    def text(self, selector):
        return " ".join(self.value(f"{_one(selector)}.innerText").split())

    def typed(self):
        """The points and the comment."""
        return self.until("['points', 'comment'].map((name) => document.forms[0].elements[name].value)")


def _one(selector):
    return f"document.querySelector({json.dumps(selector)})"


class _Chromium(Tab):
    def __init__(self, page):
        self.open, self.reload, self.value, self.click = page.goto, page.reload, page.evaluate, page.click
        self.type, self._page = page.keyboard.type, page
        page.on("dialog", lambda dialog: dialog.accept())

    def resize(self, width):
        self._page.set_viewport_size({"width": width, "height": 800})


class _Firefox(Tab):
    def __init__(self, driver):
        self.open, self.reload, self._driver = driver.navigate, driver.refresh, driver

    def value(self, expression):
        return self._driver.execute_script(f"return {expression}")

    def click(self, selector):
        self._driver.find_element("css selector", selector).click()

    def type(self, text):
        self._driver.actions.sequence("key", "keyboard").send_keys(text.replace("\n", _RETURN)).perform()

    def resize(self, width):
        self._driver.set_window_rect(width=width, height=800)


@contextmanager
def chromium(folder):
    """Fails if a script broke, or a page's policy had to block anything."""
    faults = []
    with sync_playwright() as playwright:
        options = {"executable_path": shutil.which("chromium"), "args": ["--disable-background-networking"]}
        page = playwright.chromium.launch(**options).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield _Chromium(page)
    assert not faults


@contextmanager
def firefox(folder):
    from marionette_driver.marionette import Marionette

    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = Marionette(
        bin=program, port=0, headless=True, workspace=str(folder), gecko_log=str(folder / "log")
    )
    try:
        driver.start_session()
        yield _Firefox(driver)
    finally:
        driver.quit(in_app=False)
        driver.cleanup()
