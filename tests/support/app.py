"""`pibayes-trainer app`, run as a user runs it, and Chromium on its page."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from support.axe import check_accessibility
from support.browser import fresh_page

LAPTOP_SIZE = {"width": 1280, "height": 800}


@contextmanager
def started_app(home, *options, **environment):
    """Gives its process, with the printed `address`. Its settings and work are under `home`."""
    command = [sys.executable, "-m", "pibayes_trainer", "app", *(options or ["--no-browser"])]
    environment = os.environ | {"XDG_STATE_HOME": str(home), "LANGUAGE": "en"} | environment
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = process.stdout.readline().strip()
            yield process
        finally:
            process.terminate()


@contextmanager
def app_page(browser, app, job="home"):
    with fresh_page(browser) as page:
        page.set_viewport_size(LAPTOP_SIZE)
        page.goto(f"{app.address}#{job}")
        yield page


def check_screen(page, name):
    """In both languages. Set PIBAYES_SCREENSHOTS to a folder to keep the pictures."""
    for _ in range(2):
        if folder := os.environ.get("PIBAYES_SCREENSHOTS"):
            language = page.locator("html").get_attribute("lang")[:2]
            page.screenshot(path=Path(folder, f"app-{name}-{language}.png"), full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        with page.expect_response("**/language"):
            page.locator("#language").click()
    check_accessibility(page)
