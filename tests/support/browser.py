"""Chromium on the kiosk's page. Set PIBAYES_SCREENSHOTS to a folder to keep each screen checked."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.kiosk import PIN

KIOSK_SIZE = {"width": 800, "height": 480}
PHONE_SIZE = {"width": 360, "height": 700}
MIN_TARGET_PX = 48
_WAIT_MS = 30_000
_SKIP_ANIMATIONS = """{
    const animate = Element.prototype.animate;
    Element.prototype.animate = function (...settings) {
        const animation = animate.apply(this, settings);
        animation[window.isFrozen ? "pause" : "finish"]();
        return animation;
    };
}"""
"""After each step the page ignores taps for as long as an animation lasts."""
_MEASURE = """() => ({
    width: document.documentElement.scrollWidth,
    height: document.documentElement.scrollHeight,
    target: Math.min(...[...document.querySelectorAll("button, .button, select, summary")]
        .filter((node) => node.checkVisibility())
        .map((node) => Math.min(node.offsetWidth, node.offsetHeight))),
})"""
_SWITCH_LANGUAGE = "document.getElementById('language').click()"


@contextmanager
def chromium():
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=_WAIT_MS)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=path, args=quiet)
        yield browser
        browser.close()


@contextmanager
def fresh_page(browser, has_touch=False):
    """Fails on any script error, and on anything that the content security policy refused."""
    with browser.new_context(viewport=KIOSK_SIZE, has_touch=has_touch) as context:
        context.set_default_timeout(_WAIT_MS)
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        page.add_init_script(_SKIP_ANIMATIONS)
        yield page
        assert not errors


@contextmanager
def slow_motion(page):
    """The page's moment of ignoring taps lasts, however busy the machine is."""
    page.evaluate("window.isFrozen = true")
    yield
    page.evaluate("window.isFrozen = false; document.getAnimations().forEach((a) => a.finish())")


def press(within, *names):
    for name in names:
        within.get_by_role("button", name=name, exact=True).click()


def sees(page, words):
    expect(page.get_by_text(words).filter(visible=True).first).to_be_visible()


def sign_in(page):
    press(page, *PIN, "Sign in")
    sees(page, "Open alerts")


def check_layout(page, name, may_scroll=False):
    """In both languages and at both sizes: nothing overflows, and every target suits a finger."""
    for size in (PHONE_SIZE, KIOSK_SIZE):
        page.set_viewport_size(size)
        for turn in range(2):
            if folder := os.environ.get("PIBAYES_SCREENSHOTS"):
                path = Path(folder, f"{name}-{size['width']}-{turn}.png")
                page.screenshot(path=path, full_page=True)
            measured = page.evaluate(_MEASURE)
            assert measured["width"] <= size["width"], name
            assert measured["target"] >= MIN_TARGET_PX, name
            if size is KIOSK_SIZE and not may_scroll:
                assert measured["height"] <= size["height"], name
            page.evaluate(_SWITCH_LANGUAGE)
