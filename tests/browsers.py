"""Debian's Chromium, for the tests of pages."""

import contextlib
import os
import shutil

import pytest

MARKUP = '"></pre><script>document.title="ran"</script><img src=loaded.png><marquee>x</marquee>'
_POOR_CONTRASTS = r"""() => {
    const channels = (color) => color.match(/[\d.]+/g).map(Number);
    const linear = (value) => (value <= 10 ? value / 3294 : (value / 269 + 0.0521) ** 2.4);
    const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    const background = (element) => {
        const color = channels(getComputedStyle(element).backgroundColor);
        return color[3] === 0 ? background(element.parentElement) : color;
    };
    const hasText = (element) => [...element.childNodes].some((node) => node.nodeValue?.trim());
    const isPoor = (element) => {
        const ratio = luminance(channels(getComputedStyle(element).color)) / luminance(background(element));
        return Math.max(ratio, 1 / ratio) < 4.5;
    };
    const shown = [...document.body.querySelectorAll("*")].filter((element) => element.checkVisibility());
    return shown.filter(hasText).filter(isPoor).map((element) => element.textContent);
}"""


@contextlib.contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("Chromium is not on the PATH.")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, chromium_sandbox=os.geteuid() != 0)


def poor_contrasts(page):
    """Return the visible texts whose contrast with their background is below WCAG's 4.5."""
    return page.evaluate(_POOR_CONTRASTS)
