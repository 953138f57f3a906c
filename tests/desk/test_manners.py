import pytest

from bot.sandbox import File, Person
from bot.store.tables import Message
from tests import harness
from tests.harness import CHRIS, EMMA, GENERAL, HELP, says

pytestmark = pytest.mark.both_platforms

VPN = "How do I connect to the VPN?"


async def test_announcements_and_chatter_get_silence_and_are_not_stored(office):
    for text in (
        "<!here> the kitchen is closed today",
        "FYI the VPN will be down tonight",
        ":mega: Reminder: submit your expenses",
        "Thanks everyone! :tada:",
        "good morning",
        f"<@{CHRIS}> nice work on the printers",
    ):
        assert office.answers(await office.ask(text)) == [], text
    assert office.chat.ephemerals(EMMA) == []
    assert await office.rows(Message) == []


async def test_another_bot_is_not_answered(open_office):
    team = harness.workspace()
    team.people.append(Person("U01BOT", "Build bot", bot=True))
    office = await open_office(team=team)
    assert office.answers(await office.ask(VPN, "U01BOT")) == []


async def test_an_unclear_message_gets_an_offer_that_only_its_author_sees(quoting):
    thread = await quoting.ask("the thing from yesterday is back")
    assert quoting.answers(thread) == []
    offer = quoting.whispered(EMMA)
    await quoting.click(EMMA, offer, "Ask the desk")
    assert "Talk to a person" in quoting.last(thread).buttons


async def test_a_problem_stated_without_a_question_is_a_request(quoting):
    assert quoting.answers(await quoting.ask("my VPN keeps dropping"))


async def test_outside_help_channels_only_a_mention_is_answered(quoting):
    assert quoting.answers(await quoting.ask(VPN, channel=GENERAL)) == []
    thread = await quoting.ask(f"<@{quoting.chat.bot_user_id}> {VPN}", channel=GENERAL)
    await quoting.reply(thread, "and on a Mac?")
    assert len(quoting.answers(thread)) == 2


async def test_a_reply_in_an_unknown_thread_is_ignored(quoting):
    thread = await quoting.ask("FYI new monitors have arrived")
    await quoting.reply(thread, VPN, CHRIS)
    await quoting.reply(thread, VPN)
    assert quoting.answers(thread) == []


async def test_a_channel_can_be_set_to_mentions_only(open_office):
    office = await open_office(model=False, files={"desk.yml": {"mention_only_channels": [HELP]}})
    assert office.answers(await office.ask(VPN)) == []
    assert office.answers(await office.ask(f"<@{office.chat.bot_user_id}> {VPN}"))


@pytest.mark.parametrize("wake", ["mention", "button"])
async def test_the_desk_stays_quiet_after_a_colleague_replies(quoting, wake):
    thread = await quoting.ask(VPN)
    await quoting.reply(thread, "I had that too, try rebooting?", CHRIS)
    await quoting.reply(thread, "Which server did you use for the VPN?")
    assert len(quoting.answers(thread)) == 1
    if wake == "mention":
        await quoting.reply(thread, f"<@{quoting.chat.bot_user_id}> and on a Mac?")
    else:
        await quoting.click(EMMA, quoting.last(thread), "That solved it")
    before = len(quoting.answers(thread))
    assert before == 2
    await quoting.reply(thread, "How do I reset my password?")
    assert len(quoting.answers(thread)) == before + 1


async def test_asking_for_a_person_works_while_the_desk_is_quiet(quoting):
    thread = await quoting.ask(VPN)
    await quoting.reply(thread, "no idea, sorry", CHRIS)
    await quoting.reply(thread, "can I speak to someone please")
    assert len(quoting.cards()) == 1


async def test_an_edit_starts_no_turn(office):
    office.claude.script(says("Use the client."))
    thread = await office.ask(VPN)
    await office.chat.edit(thread, "How do I connect to the VPN on a Mac?")
    await office.settle()
    assert (len(office.answers(thread)), len(office.claude.requests)) == (1, 1)


async def test_a_burst_of_messages_gets_one_answer(office):
    dm = office.chat.dm(EMMA)
    await office.chat.say(EMMA, dm, "hi")
    await office.chat.say(EMMA, dm, "my VPN keeps dropping")
    async with office.drafting(says("Written before the picture came.")):
        await office.chat.say(EMMA, dm, "", files=[File("picture.png", harness.PNG)])
        office.claude.script(says("I can see error 809."))
    (answer,) = office.direct()
    assert "error 809" in answer.shown
    assert "did not read" not in answer.shown
    assert "image" in [
        block["type"] for block in office.claude.requests[-1].messages[-1]["content"]
    ]


async def test_an_attachment_that_was_not_read_is_named(office):
    office.claude.script(says("Try this."))
    thread = await office.ask(VPN, files=[File("vpn.zip", b"PK")])
    assert "I did not read vpn.zip" in office.last(thread).shown


async def test_quote_mode_says_that_it_read_no_picture(quoting):
    thread = await quoting.ask(VPN, files=[File("picture.png", harness.PNG)])
    assert "I did not read picture.png" in quoting.last(thread).shown


async def test_a_picture_that_the_model_rejects_still_gets_an_answer(office):
    office.claude.respond = lambda request: says("From the words alone.")
    thread = await office.ask(VPN, files=[File("picture.png", b"not a picture")])
    assert "I did not read picture.png" in office.last(thread).shown
    office.claude.rejected.clear()


async def test_direct_messages_continue_one_session_until_a_new_request(quoting):
    await quoting.dm(VPN)
    await quoting.dm("and on a Mac?")
    assert len(await quoting.rows()) == 1
    await quoting.click(EMMA, quoting.direct()[-1], "New request")
    await quoting.dm("How do I claim mileage?")
    assert [session.agent for session in await quoting.rows()] == ["it", "finance"]


async def test_a_direct_message_after_the_end_starts_a_new_session_but_thanks_does_not(quoting):
    await quoting.dm(VPN)
    await quoting.click(EMMA, quoting.direct()[-1], "That solved it")
    await quoting.dm("thanks!")
    assert len(await quoting.rows()) == 1
    await quoting.dm("How do I claim mileage?")
    assert len(await quoting.rows()) == 2


async def test_the_working_indicator_shows_during_a_turn_and_then_goes(office):
    thread = await office.chat.say(EMMA, HELP, VPN)
    async with office.drafting(says("Use the client.")):
        await office.chat.until(lambda: "eyes" in thread.reactions)
    assert not thread.reactions.get("eyes")
