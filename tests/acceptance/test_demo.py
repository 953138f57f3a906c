"""A real browser in `desk demo`, with no key. Set SCREENSHOTS to a folder to keep pictures."""

import os
import shutil

from playwright.async_api import expect

from bot.cli.running import STARTER
from tests import harness
from tests.browser import launched, needs_chromium, send, visiting
from tests.faults import processes

expect.set_options(timeout=20_000)


async def keep(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        await page.screenshot(path=f"{folder}/{name}.png")


async def become(page, person, place):
    await page.get_by_role("radio", name=person).check()
    await page.get_by_role("link", name=place, exact=True).click()


@needs_chromium
async def test_ask_follow_up_escalate_claim_and_inspect(tmp_path):
    shutil.copytree(STARTER, tmp_path / "desk")
    harness.write(tmp_path / "desk", {"desk.yml": {"embedding_model": None}})
    arguments = "demo", "--desk", tmp_path / "desk", "--port", 0
    async with (
        processes.running(*arguments, DESK_DATA_DIR=str(tmp_path / "data")) as (_, ready),
        launched() as browser,
        visiting(browser, ready.split()[-1]) as page,
    ):
        thread = page.get_by_role("region", name="Thread")
        await send(page, "Message", "Where can visitors park?")
        await expect(thread).to_contain_text("Quoted from")
        await send(page, "Message", "How much sick leave do I get?")
        await expect(thread).to_contain_text("replied in a direct message")
        await send(page, "Message", "How do I connect to the VPN on Windows?")
        await expect(thread.get_by_role("article", name="Ivy from IT")).to_contain_text(
            "Start menu"
        )
        await send(page, "Reply", "and on a Mac?")
        await expect(thread).to_contain_text("Self Service")
        await send(page, "Reply", "How do I claim mileage?")
        await expect(thread.get_by_role("article", name="Finn from Finance")).to_be_visible()
        await expect(page.get_by_role("list", name="Signals")).to_contain_text("TOPIC_SHIFT")
        await keep(page, "conversation")
        await thread.get_by_role("button", name="Talk to a person").last.click()
        await expect(thread).to_contain_text("passed this to Finance")

        await become(page, "Sam Staff", "support")
        card = page.get_by_role("article").filter(has_text="needs a person from Finance")
        await card.get_by_role("button", name="Claim").click()
        await expect(card).to_contain_text("Claimed by @Sam Staff")
        await keep(page, "card")
        await card.get_by_role("button", name="Priority").click()
        dialog = page.get_by_role("dialog", name="Priority")
        await dialog.get_by_role("combobox").select_option("high")
        await keep(page, "modal")
        await dialog.get_by_role("button", name="Change").click()
        await expect(card).to_contain_text("High")

        await become(page, "Sam Staff", "Deskhand")
        await page.get_by_role("tab", name="Home").click()
        await expect(page.get_by_role("main")).to_contain_text("@Emma Employee")
        await keep(page, "home")

        await become(page, "Ada Admin", "general")
        await send(page, "Message", "/desk show 3")
        await expect(page.get_by_role("article").last).to_contain_text("finance.intent")
        await keep(page, "show")
