"""The less obvious ways in which a private word could reach another team."""

from tests.harness import CHRIS, EMMA, HANA, HR_SUPPORT, SAM, SECURITY, SUPPORT, says

VPN = "My VPN keeps dropping"
LEAVE = "I need medical leave"


def in_support(office):
    posts = [m for m in office.slack.everything() if m.channel == SUPPORT and not m.deleted]
    return "\n".join(post.shown for post in posts)


async def with_hr(office):
    await office.dm("My manager is harassing me")
    (card,) = office.cards(HR_SUPPORT)
    await office.click(HANA, card, "claim")
    return card


async def test_another_teams_urgent_phrase_leaves_the_request_with_the_private_team(quoting):
    card = await with_hr(quoting)
    await quoting.dm("Dave sent me another dodgy message")
    assert (in_support(quoting), "Resolve" in card.buttons) == ("", True)
    assert "Dave" not in quoting.direct(SECURITY)[-1].shown


async def test_of_two_urgent_topics_the_private_one_wins(quoting):
    await quoting.dm("My colleague is harassing me and sends me dodgy messages")
    assert "ethics hotline" in quoting.direct()[-1].shown


async def test_an_urgent_topic_does_not_publish_words_that_had_no_team(quoting):
    await quoting.dm("Could you mend my gizmo?")
    await quoting.dm("talk to a human")
    await quoting.dm("My laptop was stolen")
    assert ("stolen" in in_support(quoting), "gizmo" in in_support(quoting)) == (True, False)


async def test_an_old_button_moves_no_later_message_unseen(quoting):
    await quoting.dm("Could you mend my gizmo?")
    await quoting.dm(VPN)
    choice, answer = quoting.direct()
    await quoting.dm(LEAVE)
    await quoting.click(EMMA, choice, "IT")
    await quoting.click(EMMA, answer, "Wrong team")
    assert (await quoting.session()).agent == "hr"
    assert LEAVE in quoting.slack.modal(EMMA).shown


async def test_what_carries_on_from_a_private_topic_stays_private(quoting):
    await quoting.dm("I'm having trouble with my manager")
    await quoting.dm("he refuses to approve my expense claims since I turned him down")
    await quoting.dm("talk to a human")
    assert (in_support(quoting), len(quoting.cards(HR_SUPPORT))) == ("", 1)


async def test_writing_after_a_private_request_ends_reopens_it(quoting):
    await quoting.click(HANA, await with_hr(quoting), "Resolve")
    await quoting.dm("It is not resolved, he took my laptop again")
    assert [session.agent for session in await quoting.rows()] == ["hr"]


async def test_asking_for_a_private_team_by_name_reaches_it(quoting):
    await quoting.dm(VPN)
    await quoting.dm("I want to speak to someone in HR")
    assert (in_support(quoting), len(quoting.cards(HR_SUPPORT))) == ("", 1)


async def test_an_edit_that_turns_private_leaves_the_card(quoting):
    await quoting.dm(VPN)
    await quoting.dm("talk to a human")
    added = await quoting.dm("I need the VPN by Friday")
    await quoting.slack.edit(added, "I need the VPN by Friday for my cancer surgery")
    await quoting.settle()
    assert "Friday" not in in_support(quoting)


async def test_an_answer_to_private_staff_does_not_go_to_another_open_request(quoting):
    card = await with_hr(quoting)
    await quoting.click(EMMA, quoting.direct()[0], "New request")
    await quoting.dm(VPN)
    await quoting.dm("talk to a human")
    await quoting.click(HANA, card, "Reply", {"text": "Who was it?"})
    await quoting.dm("It was Dave")
    assert ("Dave" in card.shown, "Dave" in in_support(quoting)) == (True, False)


async def test_what_was_withheld_reaches_the_private_team_once_it_is_picked(quoting):
    await quoting.dm("Can I talk to a person?")
    choice = quoting.direct()[-1]
    await quoting.dm("It's about my maternity leave")
    await quoting.click(EMMA, choice, "HR")
    assert "maternity" in quoting.cards(HR_SUPPORT)[0].shown
    assert "maternity" not in in_support(quoting)


async def test_a_colleague_can_take_their_own_withheld_message_private(quoting):
    thread = await quoting.ask(VPN)
    await quoting.reply(thread, "talk to a human")
    await quoting.reply(thread, f"<@{quoting.slack.bot_user_id}> {LEAVE}", CHRIS)
    await quoting.click(CHRIS, quoting.whispered(CHRIS), "Ask privately instead")
    assert quoting.direct(CHRIS)[-1].username == "Harper from HR"


async def test_staff_outside_a_specialists_audience_get_no_draft_from_its_articles(open_office):
    limited = {"finance/agent.yml": {"audience": ["S01MANAGERS"]}}
    office = await open_office(model=False, files=limited)
    await office.dm("How do I submit an expense claim?", CHRIS)
    await office.dm("talk to a human", CHRIS)
    await office.share(CHRIS)
    await office.click(SAM, office.cards()[0], "claim")
    await office.click(SAM, office.cards()[0], "Suggest a reply")
    assert "nothing to suggest" in office.whispered(SAM).shown


async def test_a_short_answer_to_a_specialist_is_not_taken_for_a_private_topic(office):
    office.claude.script(says("Where are you working?", asking=True), says("Restart your router."))
    thread = await office.ask(VPN)
    await office.reply(thread, "At home")
    assert office.last(thread).username == "Ivy from IT"
