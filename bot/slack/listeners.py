"""The Bolt app: events, clicks, forms and commands go to the desk."""

import json
import re
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncRespond
from slack_bolt.authorization import AuthorizeResult

from bot.desk import actions, commands, intake, revisions
from bot.desk.content import Content, Form, line
from bot.desk.desk import Desk, Refused
from bot.desk.inputs import Action, Command, Incoming, Revision
from bot.slack import blocks, events, mrkdwn
from bot.slack.directory import PLATFORM
from bot.slack.platform import Slack

Payload = dict[str, Any]
_ANY = re.compile("")


def bolt_app(desk: Desk, slack: Slack, signing_secret: str | None) -> AsyncApp:
    async def authorize() -> AuthorizeResult:
        """Bolt's own look-up would acknowledge and drop an event whenever `auth.test` failed."""
        me = slack.me
        return AuthorizeResult(
            enterprise_id=None,
            team_id=me.team,
            bot_id=me.bot,
            bot_user_id=me.user,
            bot_token=slack.client.token,
        )

    app = AsyncApp(
        name="deskhand",
        client=slack.client,
        authorize=authorize,
        signing_secret=signing_secret,
        request_verification_enabled=signing_secret is not None,
        process_before_response=True,  # acknowledge only what has been stored
    )
    listeners = Listeners(desk, slack)
    app.event("message")(listeners.message)
    app.event(_ANY)(listeners.other_event)
    app.action(_ANY)(listeners.click)
    app.command(_ANY)(listeners.command)
    app.view("form")(listeners.submit)
    return app


class Listeners:
    def __init__(self, desk: Desk, slack: Slack) -> None:
        self._desk, self._slack, self._render = desk, slack, slack.renderer

    async def message(self, event: Payload, body: Payload) -> None:
        external = bool(body.get("is_ext_shared_channel"))
        match given := events.translate(event, self._slack.me.user, external=external):
            case Incoming():
                await intake.receive(self._desk, given)
            case Revision():
                await revisions.apply(self._desk, given)

    async def other_event(self) -> None:
        """Slack would keep retrying an event that no listener took."""

    async def click(
        self, ack: AsyncAck, body: Payload, action: Payload, respond: AsyncRespond
    ) -> None:
        name = action["action_id"].partition("#")[0]
        clicked = Action(PLATFORM, name, action.get("value", ""), body["user"]["id"])
        if name in actions.FORMS:
            await self._open_form(clicked, body["trigger_id"])
        elif name in actions.BUTTONS and isinstance(shown := await self._perform(clicked), Content):
            await self._reply_privately(shown, body, respond)
        await ack()

    async def submit(self, ack: AsyncAck, body: Payload, view: Payload) -> None:
        about = json.loads(view["private_metadata"])
        filled = Action(
            PLATFORM, about["name"], about["value"], body["user"]["id"], blocks.answers(view)
        )
        if result := await self._perform(filled):
            await ack(response_action="update", view=self._view(result, filled))
        else:
            await ack()

    async def command(self, ack: AsyncAck, command: Payload) -> None:
        given = Command(PLATFORM, command["user_id"], mrkdwn.bare(command.get("text", "")))
        try:
            shown = await commands.run(self._desk, given)
        except Refused as refusal:
            shown = line(refusal.text)
        await ack(response_type="ephemeral", **self._message(shown))

    async def _perform(self, action: Action) -> Form | Content | None:
        try:
            return await actions.perform(self._desk, action)
        except Refused as refusal:
            return line(refusal.text)

    async def _open_form(self, action: Action, trigger: str) -> None:
        """A trigger lasts three seconds, so the modal opens before the database is asked."""
        client, words = self._slack.reader, self._desk.words
        loading = self._view(line(words("loading")), action)
        opened = await client.views_open(trigger_id=trigger, view=loading)
        result: Form | Content | None = None
        try:
            result = await self._perform(action)
        finally:
            view = self._view(result or line(words("try_again")), action)
            await client.views_update(view_id=opened["view"]["id"], view=view)

    def _view(self, result: Form | Content, action: Action) -> blocks.Block:
        words = self._desk.words
        if isinstance(result, Form):
            return self._render.form(result, action, words.plain("button_cancel"))
        return self._render.notice(
            self._desk.config.name, result.parts, words.plain("button_close")
        )

    async def _reply_privately(self, shown: Content, body: Payload, respond: AsyncRespond) -> None:
        message = self._message(shown)
        if body["container"].get("is_ephemeral"):
            await respond(replace_original=True, **message)
        else:
            await self._slack.reader.chat_postEphemeral(
                channel=body["channel"]["id"],
                user=body["user"]["id"],
                thread_ts=body["message"].get("thread_ts"),
                **message,
            )

    def _message(self, shown: Content) -> Payload:
        return {
            "text": self._render.text(shown.parts[:1]),
            "blocks": self._render.blocks(shown.parts),
        }
