"""The system's Chromium, and a page that notes whatever it should never do."""

import os
import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
PATIENCE_MS = 45_000
expect.set_options(timeout=PATIENCE_MS)


async def launch(playwright):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    return await playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@asynccontextmanager
async def watched_page(origin, *tokens, refusals=()):
    """`refusals` are the failed requests that the test provokes, which Chromium logs."""
    async with async_playwright() as playwright, await launch(playwright) as browser:
        page = await browser.new_page(viewport={"width": 1360, "height": 800})
        page.set_default_timeout(PATIENCE_MS)
        urls, errors = [], []
        page.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", errors.append)
        page.on("dialog", errors.append)
        page.on(
            "console", lambda line: line.type in ("error", "warning") and errors.append(line.text)
        )
        yield page
        assert [e for e in errors if not any(str(r) in str(e) for r in refusals)] == []
        assert urls
        assert [url for url in urls if not url.startswith(origin)] == []
        lasting = await page.evaluate("JSON.stringify([localStorage, document.cookie, location])")
        assert not any(token in text for token in tokens for text in (*urls, lasting))


async def sign_in(page, url, token):
    await page.goto(url)
    await page.get_by_label("Token").fill(token)
    await page.keyboard.press("Enter")
