"""Chromium, for the tests that drive the sandbox's page."""

import contextlib
import shutil

import pytest
from playwright.async_api import async_playwright

CHROMIUM = shutil.which("chromium")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@contextlib.asynccontextmanager
async def launched():
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=CHROMIUM)


@contextlib.asynccontextmanager
async def visiting(browser, url):
    errors = []
    async with await browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.on("pageerror", lambda error: errors.append(error))
        await page.goto(url)
        yield page
    assert errors == []


async def send(page, box, text):
    await page.get_by_role("textbox", name=box, exact=True).fill(text)
    await page.keyboard.press("Enter")
