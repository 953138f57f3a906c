import pytest
from playwright.async_api import expect

from tests.browser import launched, needs_chromium, send, visiting
from tests.sandbox.test_interactions import BUTTONS, FORM

pytestmark = needs_chromium


@pytest.fixture(scope="module")
async def browser():
    async with launched() as browser:
        yield browser


@pytest.fixture
async def page(browser, slack, connect, heard):
    async with connect(), visiting(browser, slack.url) as page:
        yield page


async def test_an_answer_opens_its_thread_beside_the_session(page, slack, api):
    await page.get_by_role("button", name="How do I get VPN?").click()
    [question] = await slack.until(lambda: slack.messages("CHELP"))
    answer = [{"type": "markdown", "text": "Use **TCP** <img src=x>"}]
    await api.chat_postMessage(
        channel="CHELP", thread_ts=question.ts, text="Use TCP", blocks=answer, username="Ivy"
    )
    thread = page.get_by_role("region", name="Thread")
    await expect(thread.get_by_role("article", name="Ivy")).to_contain_text("Use TCP <img src=x>")
    await expect(page.get_by_role("list", name="Signals")).to_contain_text("TOPIC_SHIFT")
    await send(page, "Reply", "/desk help")
    await expect(page.get_by_role("alert")).to_contain_text("not supported in threads")


async def test_a_person_mentions_attaches_edits_and_deletes(page, slack):
    async with page.expect_file_chooser() as chooser:
        await page.get_by_role("button", name="Attach a file").click()
    await (await chooser.value).set_files({"name": "a.txt", "mimeType": "", "buffer": b"log"})
    await send(page, "Message", "@Deskhand helo")
    [message] = await slack.until(lambda: slack.messages("CHELP"))
    assert (message.text, message.files[0].content) == (f"<@{slack.bot_user_id}> helo", b"log")
    await page.get_by_role("button", name="Edit message").click()
    await send(page, "Edit message", "hello")
    await expect(page.get_by_role("article")).to_contain_text("(edited)")
    await page.get_by_role("button", name="Delete message").click()
    await expect(page.get_by_role("article")).to_have_count(0)


async def test_staff_see_their_channel_and_fill_in_a_modal(page, slack, api, bolt):
    @bolt.action("claim")
    async def ask(ack, body, client):
        await client.views_open(trigger_id=body["trigger_id"], view=FORM)
        await ack()

    @bolt.view("note")
    async def confirm(ack, view, client):
        note = view["state"]["values"]["note"]["it"]["value"]
        await client.chat_postEphemeral(channel="CSTAFF", user="U2", text=note)
        await ack()

    await api.chat_postMessage(channel="CSTAFF", text="Request", blocks=BUTTONS)
    await expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(4)
    await page.get_by_role("radio", name="Sam Okafor").check()
    await expect(page.get_by_role("link", name="support")).to_have_attribute("title", "1 unread")
    await page.get_by_role("link", name="support").click()
    await page.get_by_role("button", name="Claim").click()
    dialog = page.get_by_role("dialog", name="Hand back")
    await dialog.get_by_role("button", name="Send").click()
    await expect(dialog).to_contain_text("required field")
    await send(page, "Note", "Rebooted")
    await expect(dialog).to_be_hidden()
    await expect(page.get_by_role("article").last).to_contain_text("Only visible to you")


async def test_a_permalink_opens_its_thread_for_those_who_may_read_it(page, slack):
    root = await slack.say("U2", "CSTAFF", "Between us")
    await page.goto(slack.permalink(await slack.say("U2", "CSTAFF", "Agreed", thread=root)))
    await expect(page.get_by_role("heading", name="help", exact=True)).to_be_visible()
    await expect(page.get_by_text("Between us")).to_have_count(0)
    await page.get_by_role("radio", name="Sam Okafor").check()
    await page.goto(slack.permalink(root))
    await expect(page.get_by_role("log", name="Replies")).to_contain_text("Agreed")
