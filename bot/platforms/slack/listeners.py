"""The Bolt app: events, clicks, forms and commands go to the desk."""

import json
import re
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncRespond
from slack_bolt.authorization import AuthorizeResult

from bot.desk import dispatch
from bot.desk.admin import commands, home
from bot.desk.conversation import edits, intake
from bot.desk.core.desk import Desk
from bot.domain.commands import Actor, Command, Verb
from bot.domain.inputs import Incoming, Revision, SlashCommand
from bot.platforms.slack import blocks, events, mrkdwn
from bot.platforms.slack.directory import PLATFORM
from bot.platforms.slack.platform import Slack
from bot.views.content import Content, Divider, Form, line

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
    app.event("app_home_opened")(listeners.home_opened)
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
                await edits.apply(self._desk, given)

    async def home_opened(self, event: Payload) -> None:
        if event.get("tab") == "home":
            await self._publish_home(event["user"])

    async def other_event(self) -> None:
        """Slack would keep retrying an event that no listener took."""

    async def click(
        self, ack: AsyncAck, body: Payload, action: Payload, respond: AsyncRespond
    ) -> None:
        name = action["action_id"].partition("#")[0]
        actor = Actor(PLATFORM, body["user"]["id"])
        if clicked := Command.pressed(name, action.get("value", ""), actor):
            # A click in a view comes with no channel, message or response URL.
            match body.get("view"):
                case {"type": "modal", "id": view_id}:
                    if result := await self._perform(clicked):
                        await self._update_modal(view_id, result, clicked)
                case view if name in dispatch.FORMS or (view and name == Verb.COMMAND):
                    await self._open_modal(clicked, body["trigger_id"])
                case view:
                    result = await self._perform(clicked)
                    shown = result if isinstance(result, Content) else None
                    if view:
                        await self._publish_home(actor.person, shown)
                    elif shown:
                        await self._reply_privately(shown, body, respond)
        await ack()

    async def submit(self, ack: AsyncAck, body: Payload, view: Payload) -> None:
        about, answers = json.loads(view["private_metadata"]), blocks.answers(view)
        actor = Actor(PLATFORM, body["user"]["id"])
        filled = Command.pressed(about["name"], about["value"], actor, answers)
        assert filled
        result = await self._perform(filled)
        if result == self._try_again and answers:  # the form stays open, with what was typed
            errors = {next(iter(answers)): self._desk.words.plain("try_again")}
            await ack(response_action="errors", errors=errors)
        elif result:
            await ack(response_action="update", view=self._view(result, filled))
        else:
            await ack()

    async def command(self, ack: AsyncAck, command: Payload) -> None:
        given = SlashCommand(PLATFORM, command["user_id"], mrkdwn.bare(command.get("text", "")))
        shown = await dispatch.explained(self._desk, commands.run(self._desk, given))
        await ack(response_type="ephemeral", **self._message(shown))

    @property
    def _try_again(self) -> Content:
        return line(self._desk.words("try_again"))

    async def _perform(self, action: Command) -> Form | Content | None:
        return await dispatch.explained(self._desk, dispatch.perform(self._desk, action))

    async def _publish_home(self, person: str, notice: Content | None = None) -> None:
        page = await dispatch.explained(self._desk, home.page(self._desk, PLATFORM, person))
        above = (*notice.parts, Divider()) if notice and notice != page else ()
        view = self._render.home((*above, *page.parts))
        await self._slack.reader.views_publish(user_id=person, view=view)

    async def _open_modal(self, action: Command, trigger: str) -> None:
        """A trigger lasts three seconds, so the modal opens before the database is asked."""
        loading = self._view(line(self._desk.words("loading")), action)
        opened = await self._slack.reader.views_open(trigger_id=trigger, view=loading)
        result: Form | Content | None = None
        try:
            result = await self._perform(action)
        finally:
            await self._update_modal(opened["view"]["id"], result or self._try_again, action)

    async def _update_modal(self, view_id: str, result: Form | Content, action: Command) -> None:
        await self._slack.reader.views_update(view_id=view_id, view=self._view(result, action))

    def _view(self, result: Form | Content, action: Command) -> blocks.Block:
        words = self._desk.words
        if isinstance(result, Form):
            return self._render.form(result, action, words.plain("button_cancel"))
        return self._render.notice(
            self._desk.config.name, result.parts, words.plain("button_close")
        )

    async def _reply_privately(self, shown: Content, body: Payload, respond: AsyncRespond) -> None:
        message = self._message(shown)
        if body["container"].get("is_ephemeral"):
            # Trying again needs the button to be there still.
            await respond(replace_original=shown != self._try_again, **message)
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
