"""The browser page's side of the server: its files, its data and what its controls do."""

import base64
import pathlib
import re
from collections.abc import Awaitable, Callable, Sequence

import pydantic
from aiohttp import web

from bot.sandbox.blockkit import Json
from bot.sandbox.client import Client
from bot.sandbox.errors import NotAcknowledged, NotPossible
from bot.sandbox.markup import BROADCASTS
from bot.sandbox.screen import Screen
from bot.sandbox.surfaces import File, Message, View

Inspect = Callable[[str, str, str], Awaitable[Json | None]]

PAGE = pathlib.Path(__file__).parent / "page"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}


class _Action(pydantic.BaseModel, extra="forbid"):
    user: str
    channel: str = ""
    ts: str = ""
    view: str = ""
    thread: str | None = None
    text: str = ""
    files: list[tuple[str, str]] = []
    block_id: str = ""
    action_id: str = ""
    answers: dict[str, str] = {}


class Site:
    def __init__(self, client: Client, inspect: Inspect | None, suggestions: Sequence[str]) -> None:
        self._client = client
        self._team = client.team
        self._inspect = inspect
        self._suggestions = suggestions

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._file),
            web.get("/archives/{location:.+}", self._file),
            web.get(r"/page/{name:\w+\.(?:js|css|svg)}", self._file),
            web.get("/ui/screen", self._screen),
            web.get("/ui/session", self._session),
            web.get("/ui/changes", self._changes),
            web.post("/ui/{verb}", self._act),
        ]

    async def _file(self, request: web.Request) -> web.FileResponse:
        name = request.match_info.get("name", "index.html")
        return web.FileResponse(PAGE / name, headers=HEADERS)

    async def _screen(self, request: web.Request) -> web.Response:
        query = request.query
        screen = Screen(self._team, query.get("user"), self._suggestions)
        return web.json_response(screen.draw(query.get("channel", ""), query.get("thread", "")))

    async def _session(self, request: web.Request) -> web.Response:
        where = [request.query.get(name, "") for name in ("channel", "thread", "user")]
        return web.json_response(await self._inspect(*where) if self._inspect else None)

    async def _changes(self, request: web.Request) -> web.WebSocketResponse:
        """The page asks again once it has drawn, so a busy workspace cannot flood it."""
        socket, changes, seen = web.WebSocketResponse(), self._team.changes, -1
        await socket.prepare(request)
        async for _ in socket:
            seen = await changes.after(seen)
            await socket.send_str("changed")
        return socket

    async def _act(self, request: web.Request) -> web.Response:
        try:
            action = _Action.model_validate_json(await request.read())
            result = await self._perform(request.match_info["verb"], action)
        except (NotPossible, NotAcknowledged, ValueError) as error:
            return web.json_response({"error": str(error)}, status=400)
        except web.HTTPRequestEntityTooLarge:
            return web.json_response({"error": "Attach at most 20 MB at a time."}, status=413)
        return web.json_response({"ts": result.ts} if isinstance(result, Message) else {})

    def _perform(self, verb: str, action: _Action) -> Awaitable[object]:
        client, user, text = self._client, action.user, self._with_mentions(action.text)
        match verb:
            case "say" if re.match(r"/\w+(\s|$)", text) and not action.files:
                return client.command(user, text, action.channel, action.thread)
            case "say":
                files = [File(name, base64.b64decode(data)) for name, data in action.files]
                return client.say(user, action.channel, text, action.thread, files, wait=False)
            case "edit":
                return client.edit(self._own_message(action), text, wait=False)
            case "delete":
                return client.delete(self._own_message(action), wait=False)
            case "click":
                return client.click(user, self._surface(action), action.action_id, action.block_id)
            case "submit":
                return client.submit(user, action.answers)
            case "close":
                return client.close_modal(user)
            case "home":
                return client.open_home(user, wait=False)
        raise web.HTTPNotFound

    def _with_mentions(self, text: str) -> str:
        """Turn @Name and #channel into tokens, as Slack's composer does."""
        tokens = {f"@{word}": f"<!{word}>" for word in BROADCASTS}
        tokens |= {f"@{p.name}".lower(): f"<@{p.id}>" for p in self._team.people.values()}
        for channel in self._team.channels.values():
            if not channel.dm_with:
                tokens[f"#{channel.name}".lower()] = f"<#{channel.id}|{channel.name}>"
        names = "|".join(map(re.escape, sorted(tokens, key=len, reverse=True)))
        return re.sub(
            rf"(?i)(?<![^\s(])(?:{names})(?![\w-])", lambda m: tokens.get(m[0].lower(), m[0]), text
        )

    def _own_message(self, action: _Action) -> Message:
        message = self._team.find(action.channel, action.ts)
        if message is None or message.user != action.user:
            raise NotPossible("You can change only your own messages.")
        return message

    def _surface(self, action: _Action) -> Message | View:
        for view in self._team.modals.get(action.user), self._team.homes.get(action.user):
            if view and view.id == action.view:
                return view
        ephemeral = (m for m in self._team.ephemerals[action.user] if m.ts == action.ts)
        if message := self._team.find(action.channel, action.ts) or next(ephemeral, None):
            return message
        raise NotPossible("That button is no longer there.")
