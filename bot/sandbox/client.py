"""What a person can do in Slack, and what the app hears of it."""

import asyncio
from collections.abc import Iterable, Mapping

from bot.sandbox import blockkit, forms, markup
from bot.sandbox.blockkit import Json
from bot.sandbox.errors import ApiError, NotAcknowledged, NotPossible
from bot.sandbox.interactions import Interactions
from bot.sandbox.surfaces import File, Message, View
from bot.sandbox.team import TEXT_LIMIT, Team
from bot.sandbox.workspace import APP_ID, TEAM_ID, Channel

PATIENCE = 10


class Client:
    """Actions return once the app has acknowledged them, or at once if it does not hear of them.

    With `wait=False` an event goes out in the background. Either way, its retries carry on.
    """

    def __init__(self, team: Team, interactions: Interactions) -> None:
        self.team = team
        self._interactions = interactions
        self._events: dict[Message, Json] = {}

    async def say(
        self,
        user: str,
        channel: str,
        text: str,
        thread: Message | str | None = None,
        files: Iterable[File] = (),
        *,
        wait: bool = True,
    ) -> Message:
        self._enter(user, channel)
        files = tuple(files)
        message = Message(
            channel,
            self.team.next_ts(),
            user,
            _typed(text, may_be_empty=bool(files)),
            thread_ts=self._root_ts(channel, thread) if thread else None,
            files=files,
            bot_id=f"B{user[1:]}" if self.team.people[user].bot else None,
        )
        self._events[message] = self.team.post(message)
        await self._tell(self._events[message], wait, message)
        return message

    async def edit(self, message: Message, text: str, *, wait: bool = True) -> None:
        _require_present(message)
        await self._tell(self.team.revise(message, _typed(text, bool(message.files)), []), wait)

    async def delete(self, message: Message, *, wait: bool = True) -> None:
        _require_present(message)
        await self._tell(self.team.remove(message), wait)

    async def redeliver(self, message: Message, *, wait: bool = True) -> None:
        """Send the message's original event again, as a retry."""
        await self._tell(self._events[message], wait, message, attempt=1)

    async def open_home(self, user: str, *, wait: bool = True) -> None:
        body: Json = {"type": "app_home_opened", "user": user, "tab": "home"}
        if home := self.team.homes.get(user):
            body["view"] = home.to_json()
        await self._tell(self.team.event(self.team.dm(user), body), wait)

    async def click(
        self, user: str, surface: Message | View, button: str, block_id: str | None = None
    ) -> None:
        """Press the first button with this action id or label."""
        action = _action(surface, button, block_id) | {"action_ts": self.team.next_ts()}
        await self._interact(
            user, "block_actions", {"actions": [action]} | self._container(user, surface)
        )

    async def submit(
        self, user: str, answers: Mapping[str, str | None] | None = None
    ) -> dict[str, str]:
        """Submit the open modal. Returns its field errors by block id: none if it went through."""
        view = self._modal(user)
        if "submit" not in view.definition:
            raise NotPossible(f"{view!r} has no submit button.")
        values, view.errors = forms.fill(self.team, view, answers or {})
        if not view.errors:
            body = {"view": view.to_json(values), "response_urls": []}
            self._follow(view, await self._interact(user, "view_submission", body))
        self.team.changes.announce()
        return view.errors

    async def close_modal(self, user: str) -> None:
        view = self._modal(user)
        del self.team.modals[user]
        self.team.changes.announce()
        if view.definition.get("notify_on_close"):
            await self._interact(user, "view_closed", {"view": view.to_json(), "is_cleared": False})

    async def command(
        self, user: str, line: str, channel: str | None = None, thread: Message | str | None = None
    ) -> Message | None:
        """Run a slash command, by default in the DM. Returns the message in its acknowledgement."""
        name, _, text = line.strip().partition(" ")
        if name not in self.team.app.commands or "commands" not in self.team.app.scopes:
            raise NotPossible(f"{name} is not a valid command.")
        if thread:
            raise NotPossible(f"{name} is not supported in threads. Sorry!")
        where = self._enter(user, channel or self.team.dm(user).id)
        escape = self.team.app.commands[name].get("should_escape")
        payload = {
            "command": name,
            "text": markup.encode(text.strip()) if escape else text.strip(),
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "channel_id": where.id,
            "channel_name": "directmessage" if where.dm_with else where.name,
            "user_id": user,
            "user_name": self.team.people[user].handle,
            "is_enterprise_install": "false",
            "response_url": self._interactions.response_url(user, where.id),
            "trigger_id": self._interactions.trigger(user),
        }
        ack = await self.team.delivery.send("slash_commands", payload)
        try:
            return self._interactions.respond(user, where.id, ack) if ack else None
        except ApiError as error:
            raise NotAcknowledged(f"{name} failed with {error.body}") from None

    async def _tell(
        self, event: Json, wait: bool, message: Message | None = None, attempt: int = 0
    ) -> None:
        acknowledged = asyncio.Event()

        def on_ack() -> None:
            acknowledged.set()
            if message and not message.acknowledged:
                message.acknowledged_at = self.team.clock()
                self.team.touch(message)

        if self.team.emit(event, on_ack, attempt) and wait:
            try:
                await asyncio.wait_for(acknowledged.wait(), PATIENCE)
            except TimeoutError:
                raise NotAcknowledged(f"No acknowledgement within {PATIENCE} s.") from None

    async def _interact(self, user: str, kind: str, body: Json) -> Json:
        if not self.team.app.interactive:
            raise NotPossible("The manifest does not enable interactivity.")
        handle = self.team.person(user).handle
        common = {
            "type": kind,
            "api_app_id": APP_ID,
            "team": {"id": TEAM_ID, "domain": "sandbox"},
            "user": {"id": user, "username": handle, "name": handle, "team_id": TEAM_ID},
            "is_enterprise_install": False,
            "trigger_id": self._interactions.trigger(user),
        }
        return await self.team.delivery.send("interactive", common | body)

    def _container(self, user: str, surface: Message | View) -> Json:
        if isinstance(surface, View):
            if surface.user != user:
                raise NotPossible(f"{user} cannot see {surface!r}.")
            return {"container": {"type": "view", "view_id": surface.id}, "view": surface.to_json()}
        _require_present(surface)
        channel = self.team.channels[surface.channel]
        if surface.only_for not in (None, user) or not channel.open_to(self.team.person(user)):
            raise NotPossible(f"{user} cannot see {surface!r}.")
        container = {
            "type": "message",
            "message_ts": surface.ts,
            "channel_id": channel.id,
            "is_ephemeral": bool(surface.only_for),
        } | ({"thread_ts": surface.thread_ts} if surface.thread_ts else {})
        return {
            "container": container,
            "channel": {"id": channel.id, "name": channel.name},
            "response_url": self._interactions.response_url(user, channel.id, surface),
            # Slack keeps no copy of an ephemeral message, so it cannot send one back.
        } | ({} if surface.only_for else {"message": surface.to_json(self.team.url)})

    def _follow(self, view: View, ack: Json) -> None:
        """Do what the acknowledgement of a submission asks."""
        match ack:
            case {"response_action": "errors", "errors": dict(errors)} if (
                errors and errors.keys() <= view.inputs.keys()
            ):
                view.errors = errors
            case {"response_action": "update", "view": definition}:
                try:
                    updated = View(view.user, blockkit.modal(definition), view.id)
                except ApiError as error:
                    raise NotAcknowledged(f"The new view is invalid: {error.body}") from None
                self.team.modals[view.user] = updated
            case _ if not ack or ack == {"response_action": "clear"}:
                current = self.team.modals.get(view.user)
                if current and current.id == view.id:
                    del self.team.modals[view.user]
            case _:
                raise NotAcknowledged(f"The app's answer does not fit the form: {ack}")

    def _enter(self, user: str, channel: str) -> Channel:
        """Writing in a public channel joins it."""
        found = self.team.channels.get(channel)
        if found is None or not found.open_to(self.team.person(user)):
            raise NotPossible(f"{user} cannot see a channel {channel}.")
        if found.archived:
            raise NotPossible(f"#{found.name} is archived.")
        found.members.add(user)
        return found

    def _root_ts(self, channel: str, thread: Message | str) -> str:
        parent = self.team.find(channel, thread if isinstance(thread, str) else thread.root_ts)
        if parent is None:
            raise NotPossible(f"There is no thread {thread} in {channel}.")
        return parent.root_ts

    def _modal(self, user: str) -> View:
        if user not in self.team.modals:
            raise NotPossible(f"{user} has no modal open.")
        return self.team.modals[user]


def _typed(text: str, may_be_empty: bool) -> str:
    if len(text) > TEXT_LIMIT:
        raise NotPossible(f"A message holds at most {TEXT_LIMIT:,} characters.")
    if not (text.strip() or may_be_empty):
        raise NotPossible("A message needs text or a file.")
    return markup.encode(text)


def _require_present(message: Message) -> None:
    if message.deleted:
        raise NotPossible("That message was deleted.")


def _action(surface: Message | View, button: str, block_id: str | None) -> Json:
    for action in surface.actions():
        named = button in (action["action_id"], action["text"]["text"])
        if named and block_id in (None, action["block_id"]):
            return action
    raise NotPossible(f"{surface!r} has no button {button!r}, only {surface.buttons}.")
