"""Ids are given out again after a restore. A button still acts only on what it was shown for."""

from bot.store.tables import Progress, Task
from tests.harness import ADMIN, CHRIS, EMMA, HANA, HR_SUPPORT, SAM, SECURITY

CALL = "I want to speak to someone in HR"
ACCESS = {"system": "Looker", "reason": "Reports", "sensitive": "Yes"}


async def test_an_old_card_does_not_act_on_whoever_has_its_number_now(quoting, postgres):
    backup = await quoting.back_up()
    await quoting.dm(CALL, EMMA)
    (card,), offer = quoting.cards(HR_SUPPORT), quoting.direct()[-1]
    await quoting.click(HANA, card, "claim")
    await quoting.click(HANA, card, "Reply")
    assert f"To <@{EMMA}>" in quoting.slack.modal(HANA).shown
    await quoting.restore(backup, postgres)
    await quoting.dm(CALL, CHRIS)
    await quoting.slack.submit(HANA, {"text": "Your salary is 91,000."})
    await quoting.click(HANA, card, "Resolve")
    await quoting.click(EMMA, offer, "I no longer need a person")
    assert "no longer applies" in quoting.slack.modal(HANA).shown
    assert "no longer applies" in quoting.whispered(HANA).shown
    assert not any("91,000" in post.shown for post in quoting.slack.everything())
    assert (await quoting.session()).status == "waiting"


async def test_an_approval_is_for_the_answers_that_its_card_showed(quoting, postgres):
    form = quoting.last(await quoting.ask("I need access to Looker"))
    backup, button = await quoting.back_up(), form.blocks[:]
    await quoting.click(EMMA, form, "Fill in", ACCESS)
    (card,) = quoting.direct(SECURITY)
    await quoting.restore(backup, postgres)
    form.blocks = button
    await quoting.click(EMMA, form, "Fill in", ACCESS | {"system": "Payroll"})
    await quoting.click(SECURITY, card, "Approve")
    assert not any(task.approver for task in await quoting.rows(Task))
    assert Progress.WAITING in [task.progress for task in await quoting.rows(Task)]
    assert f"<@{SECURITY}>" in (await quoting.command(EMMA, "/desk receipt")).shown


async def test_an_old_all_clear_does_not_end_another_incident(quoting, postgres):
    backup = await quoting.back_up()
    declared = await quoting.command(SAM, "/desk incident The wiki is down")
    await quoting.restore(backup, postgres)
    await quoting.command(ADMIN, "/desk incident Email is down")
    await quoting.click(SAM, declared, "all_clear")
    assert "Email is down" in (await quoting.command(ADMIN, "/desk incident")).shown
