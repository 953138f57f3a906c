import pytest

from bot.domain.session import Status
from bot.store.tables import Escalation
from tests.harness import CHRIS, EMMA, HANA, HELP, HR_SUPPORT, SAM, SECURITY, SUPPORT, says

pytestmark = pytest.mark.both_platforms

VPN = "My VPN keeps dropping"


async def escalated(office, user=EMMA):
    office.claude.script(says("Switch to TCP."))
    thread = await office.ask(VPN, user)
    await office.click(user, office.last(thread), "Talk to a person")
    return thread, office.cards()[-1]


async def test_no_model_answers_while_a_person_is_due_and_the_card_keeps_up(office):
    thread, card = await escalated(office)
    await office.reply(thread, "It shows error 809")
    assert len(office.claude.requests) == 1
    assert "error 809" in card.shown
    await office.click(SAM, card, "claim")
    await office.reply(thread, "Now it is 810")
    assert SAM in office.chat.thread(card)[-1].notified


async def test_asking_twice_makes_one_card(office):
    thread, _ = await escalated(office)
    await office.click(EMMA, office.answers(thread)[0], "Talk to a person")
    await office.reply(thread, "talk to a human")
    assert len(office.cards()) == 1
    assert "already has this" in office.whispered(EMMA).shown


async def test_the_second_claim_is_told_who_won(office):
    _, card = await escalated(office)
    await office.chat.click(SAM, card, "claim")
    await office.click(SECURITY, card, "claim")
    assert f"<@{SAM}> has already claimed" in office.whispered(SECURITY).shown


async def test_only_staff_can_claim(open_office):
    office = await open_office(files={"desk.yml": {"staff": [SAM]}})
    _, card = await escalated(office)
    await office.click(SECURITY, card, "claim")
    assert "Only the staff" in office.whispered(SECURITY).shown
    assert (await office.session()).status is Status.WAITING


async def test_members_of_a_channel_that_anyone_can_join_are_not_staff(office):
    office.chat.team.channels[SUPPORT].private = False
    _, card = await escalated(office)
    await office.click(SAM, card, "claim")
    assert (await office.session()).status is Status.WAITING


async def test_staff_are_requesters_in_their_own_threads(office):
    thread, card = await escalated(office, SAM)
    await office.reply(thread, "Any news?", SAM)
    await office.click(SAM, card, "claim")
    assert "your own request" in office.whispered(SAM).shown
    assert (await office.session()).status is Status.WAITING


async def test_a_staff_reply_claims_the_thread_and_drops_the_draft(office):
    thread = await office.chat.say(EMMA, HELP, VPN)
    async with office.drafting(says("Too late.")):
        await office.chat.say(SAM, HELP, "I'm on it", thread=thread)
    assert not any("Too late." in answer.shown for answer in office.answers(thread))
    assert f"Claimed by <@{SAM}>" in office.cards()[0].shown
    assert VPN in office.cards()[0].shown


async def test_a_claim_cancels_a_reply_that_is_still_unsent(office):
    office.chat.faults.fail("chat.postMessage" if office.slack else "post", 429)
    office.claude.script(says("Too late."))
    thread = await office.ask(VPN)
    await office.reply(thread, "I'm on it", SAM)
    await office.hurry()
    (notice,) = office.answers(thread)
    assert "picked this up" in notice.shown


async def test_talk_under_the_card_stays_there(office):
    thread, card = await escalated(office)
    before = len(office.answers(thread))
    await office.reply(card, "Probably user error again?", SAM)
    assert len(office.answers(thread)) == before
    assert "user error" not in await office.stored()


async def test_staff_follow_and_answer_a_direct_message_from_the_card(office):
    office.claude.script(says("Switch to TCP."))
    await office.dm(VPN)
    await office.dm("talk to a human")
    (card,) = office.cards()
    await office.click(SAM, card, "claim")
    await office.dm("It shows error 809")
    assert "error 809" in office.chat.thread(card)[-1].shown
    await office.click(SAM, card, "Reply", {"text": "Please reinstall it."})
    assert (office.direct()[-1].username, office.direct()[-1].shown) == (
        "Sam Staff",
        "Please reinstall it.",
    )


async def test_release_and_reassign(office):
    thread, card = await escalated(office)
    await office.click(SAM, card, "claim")
    await office.click(SECURITY, card, "Resolve")
    assert "Reassign it to yourself" in office.whispered(SECURITY).shown
    await office.click(SAM, card, "Release")
    assert "Claim" in card.buttons
    await office.click(SAM, card, "Reassign", {"who": CHRIS})
    assert "is not on the staff" in office.chat.modal(SAM).shown
    await office.click(SECURITY, card, "Reassign", {"who": SAM})
    assert f"<@{SAM}> from IT" in office.last(thread).shown


async def test_handing_back_gives_the_agent_the_note(office):
    thread, card = await escalated(office)
    await office.click(SAM, card, "claim")
    await office.restart()
    await office.click(SAM, card, "Hand back", {"note": "Certificate renewed."})
    office.claude.script(says("Try again now."))
    await office.reply(thread, "What should I do with the VPN now?")
    assert "Certificate renewed." in office.claude.requests[-1].latest
    assert card.buttons == []


async def test_moving_makes_a_card_for_the_other_team(office):
    thread, card = await escalated(office)
    await office.click(SAM, card, "Move to another team", {"team": "finance", "note": "Billing."})
    moved = office.cards()[-1]
    assert ("Finance" in moved.shown, VPN in moved.shown, card.buttons) == (True, True, [])
    assert "Billing." in office.chat.thread(moved)[0].shown
    assert "Finance" in office.last(thread).shown


async def test_moving_to_a_private_team_takes_the_words_off_the_old_card(office):
    thread, card = await escalated(office)
    await office.click(SAM, card, "Move to another team", {"team": "hr"})
    assert VPN not in card.shown
    assert VPN in office.cards(HR_SUPPORT)[0].shown
    assert "HR" not in office.last(thread).shown + card.shown
    await office.click(HANA, office.cards(HR_SUPPORT)[0], "claim")
    assert f"<@{HANA}>" in office.direct()[-1].shown


async def test_staff_can_change_the_priority(office):
    _, card = await escalated(office)
    before = (await office.rows(Escalation))[0].claim_by
    await office.click(SAM, card, "Priority", {"priority": "urgent"})
    assert "Urgent" in card.shown
    assert (await office.rows(Escalation))[0].claim_by < before


@pytest.mark.parametrize("model", [True, False])
async def test_a_suggested_reply_is_cited_and_only_the_claimer_sees_it(open_office, model):
    office = await open_office(model=model)
    thread, card = await escalated(office)
    await office.click(SAM, card, "claim")
    before = len(office.chat.everything())
    office.claude.script(says("A drafted step."))
    await office.click(SAM, card, "Suggest a reply")
    draft = office.whispered(SAM)
    assert ("Sources:" in draft.shown, "A drafted step." in draft.shown) == (True, model)
    assert len(office.chat.everything()) == before
    await office.click(SAM, draft, "Edit and send", {})
    assert office.last(thread).username == "Sam Staff"


async def test_the_requester_can_withdraw_and_rate(office):
    thread, card = await escalated(office)
    await office.click(EMMA, office.last(thread), "withdraw")
    assert "Withdrawn" in card.shown
    await office.click(EMMA, office.answers(thread)[0], "That solved it")
    await office.click(EMMA, office.last(thread), "rate_good")
    assert (await office.session()).rating == 1


async def test_a_resolved_thread_reopens_from_its_summary_but_not_for_thanks(office):
    thread, card = await escalated(office)
    await office.click(SAM, card, "claim")
    await office.click(SAM, card, "Resolve")
    await office.reply(thread, "Thank you!")
    assert (await office.session()).status is Status.CLOSED
    office.claude.script(says("Once more."))
    await office.reply(thread, "The VPN keeps dropping again")
    assert "Once more." in office.last(thread).shown
    assert "Switch to TCP." not in office.claude.requests[-1].text
    assert (len(office.cards()), (await office.session()).reopened) == (1, 1)


async def test_out_of_hours_the_requester_learns_when_the_team_is_back(office):
    office.clock.advance(hours=13)  # 23:00 in Chicago
    thread, _ = await escalated(office)
    assert "IT. They are away now and back" in office.last(thread).shown
    assert "Wed 10 Mar 14:00 UTC" in office.last(thread).shown


async def test_an_urgent_topic_skips_the_articles_and_alerts_its_contact_at_any_hour(office):
    office.clock.advance(hours=16)
    thread = await office.ask("Someone has stolen my laptop")
    assert "Call Security now" in office.last(thread).shown
    assert office.claude.requests == []
    assert "Urgent" in office.cards()[0].shown
    assert "urgent request" in office.direct(SECURITY)[-1].shown


async def test_a_lost_charger_is_not_a_lost_laptop(quoting):
    await quoting.ask("I lost my laptop charger")
    assert quoting.cards() == []
    await quoting.ask("I lost my laptop")
    assert len(quoting.cards()) == 1


async def test_a_question_from_staff_in_a_resolved_thread_claims_it_again(office):
    thread, card = await escalated(office)
    await office.click(SAM, card, "claim")
    await office.click(SAM, card, "Resolve")
    await office.reply(thread, "Glad to help.", SAM)
    assert (await office.session()).status is Status.CLOSED
    await office.reply(thread, "One more thing: which office are you in?", SAM)
    await office.reply(thread, "London")
    assert ((await office.session()).status, len(office.claude.requests)) == (Status.CLAIMED, 1)
