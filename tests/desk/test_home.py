from tests.harness import ADMIN, CHRIS, EMMA, HANA, SAM, SECURITY

VPN = "My VPN keeps dropping, how do I fix it?"


async def home(office, user):
    await office.slack.open_home(user)
    return office.slack.home(user)


async def escalate(office, text=VPN, user=EMMA):
    await office.reply(await office.ask(text, user), "talk to a human", user)


async def test_an_employee_sees_only_their_own_requests(quoting):
    await escalate(quoting)
    shown = (await home(quoting, EMMA)).shown
    assert f"{VPN}\nWaiting for IT staff" in shown
    assert "Queue" not in shown
    assert "health" not in shown
    assert "You have no open requests" in (await home(quoting, CHRIS)).shown


async def test_staff_claim_from_home_and_the_loser_is_told_there(quoting):
    await escalate(quoting)
    sams, sids = await home(quoting, SAM), await home(quoting, SECURITY)
    await quoting.click(SAM, sams, "claim")
    assert f"Claimed by <@{SAM}>" in quoting.slack.home(SAM).shown
    assert f"Claimed by <@{SAM}>" in quoting.cards()[0].shown
    await quoting.click(SECURITY, sids, "claim")
    refreshed = quoting.slack.home(SECURITY)
    assert refreshed.shown.startswith(f"<@{SAM}> has already claimed this.")
    assert "Claim" not in refreshed.buttons


async def test_staff_are_not_offered_their_own_request(quoting):
    await escalate(quoting, user=SAM)
    assert "Claim" not in (await home(quoting, SAM)).buttons


async def test_a_private_escalation_is_on_its_own_staffs_home_alone(quoting):
    await quoting.dm("How much parental leave do I get?")
    await quoting.dm("talk to a human")
    assert EMMA in (await home(quoting, HANA)).shown
    for user in (SAM, ADMIN):
        assert EMMA not in (await home(quoting, user)).shown


async def test_an_admin_sees_what_needs_attention(quoting):
    assert "Nothing needs your attention" in (await home(quoting, ADMIN)).shown
    await escalate(quoting)
    await quoting.command(ADMIN, "/desk pause it")
    await quoting.command(ADMIN, "/desk incident Mail is down")
    await quoting.slack.say(CHRIS, quoting.slack.dm(CHRIS), VPN)
    quoting.clock.advance(hours=5)
    shown = (await home(quoting, ADMIN)).shown
    assert "unanswered for over 5 minutes: 1" in shown
    for warning in ("past their target: 1", "Paused: Ivy", "incident: Mail is down", "no model"):
        assert warning in shown


async def test_a_command_opens_from_home_in_a_modal_whose_buttons_work(quoting):
    await quoting.ask(VPN)
    await quoting.click(ADMIN, await home(quoting, ADMIN), "Sessions")
    await quoting.click(ADMIN, quoting.slack.modal(ADMIN), "Show")
    assert "Timeline" in quoting.slack.modal(ADMIN).shown
