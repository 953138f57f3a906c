"""A local Microsoft Teams, driven like the Slack sandbox, and with its ids for people and channels.

Every activity is signed, and goes over HTTP to the app's real endpoint.
"""

import asyncio
import collections
import functools
import html
import re
import sys
import time

import aiohttp
import jwt
from aiohttp import web

from bot.sandbox import NotAcknowledged, NotPossible
from tests.loopback import teams_services as services
from tests.loopback.teams_cards import Message, Surface, teams_id
from tests.loopback.teams_services import CLIENT_ID, TEAM, TENANT_ID, Tenant

BOT = f"28:{CLIENT_ID}"
_TOKEN = re.compile(r"&lt;(?:@(\w+)|!(?:here|channel))&gt;")
_open = set()


def _stay_on_loopback(event, arguments):
    """While a local Teams is open, nothing in this process can look up or reach another host."""
    if _open and event in ("socket.getaddrinfo", "socket.connect"):
        address = arguments if event == "socket.getaddrinfo" else arguments[1]
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", b"127.0.0.1"):
            raise AssertionError(f"A test tried to reach {address[0]}.")


sys.addaudithook(_stay_on_loopback)


@functools.cache
def _token(owner, **claims):
    now = int(time.time())
    usual = {"iss": "https://api.botframework.com", "aud": CLIENT_ID, "exp": now + 3600}
    return jwt.encode(usual | claims, services.signing_key(owner), "RS256", {"kid": "loopback"})


class LoopbackTeams:
    bot_user_id = "U0APP"

    def __init__(self, workspace):
        self.team = Tenant(workspace)
        self.faults, self.calls = self.team.faults, self.team.calls
        self.consented = True  # to hearing channel messages that do not mention the app
        self.settle = None  # runs the app's jobs, since the reply to a command is a post
        self._private = collections.defaultdict(list)
        self._dialogs, self._homes = {}, {}
        self._runner = web.AppRunner(self.team.application(), access_log=None, shutdown_timeout=0.1)

    async def __aenter__(self):
        _open.add(self)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.service_url = f"{self.url}/connector/"
        self._http = aiohttp.ClientSession()
        return self

    async def __aexit__(self, *exception):
        await self._http.close()
        await self._runner.cleanup()
        _open.remove(self)

    @property
    def settings(self):
        """Every address that the app could otherwise take from Microsoft's cloud."""
        return {
            "teams_client_id": CLIENT_ID,
            "teams_client_secret": services.CLIENT_SECRET,
            "teams_tenant_id": TENANT_ID,
            "teams_service_url": self.service_url,
            "teams_login_url": f"{self.url}/login",
            "teams_keys_url": f"{self.url}/login/keys",
            "teams_graph_url": f"{self.url}/graph",
        }

    async def install(self, endpoint):
        """Add the app to the team. It hears of the team, but of none of its channels."""
        self.endpoint = endpoint
        added = self.activity("conversationUpdate", next(iter(self.team.people)), None)
        await self._send(added | {"membersAdded": [{"id": BOT}]})

    def token(self, signer="microsoft", **claims):
        return _token(signer, **{"serviceurl": self.service_url} | claims)

    def activity(self, type, user, channel, root=None, **more):
        person, id = self.team.people[user], next(self.team.ids)
        author = {"id": f"29:{user}", "aadObjectId": teams_id(user), "name": person.name}
        data = {"tenant": {"id": TENANT_ID}}
        if channel == self.dm(user):
            conversation = {"id": channel, "conversationType": "personal"}
        else:
            address = f"{teams_id(channel)};messageid={root or id}" if channel else TEAM
            conversation = {"id": address, "conversationType": "channel", "isGroup": True}
            data["team"] = {"id": TEAM}
            if found := self.team.channels.get(channel):
                data["channel"] = {"id": teams_id(channel), "type": services.kind(found)}
        return {
            "type": type,
            "id": id,
            "channelId": "msteams",
            "serviceUrl": self.service_url,
            "from": {"id": f"28:{user}"} if person.bot else author,
            "recipient": {"id": BOT, "name": "Desk"},
            "conversation": conversation | {"tenantId": TENANT_ID},
            "channelData": data,
        } | more

    async def deliver(self, activity, token=None):
        """Returns the status and the body. A token of '' sends none."""
        token = self.token() if token is None else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with self._http.post(self.endpoint, json=activity, headers=headers) as response:
            is_json = response.content_type == "application/json"
            return response.status, await response.json() if is_json else None

    async def say(self, user, channel, text, thread=None, files=()):
        """In a chat, `thread` is the message to quote."""
        self._enter(user, channel)
        direct = channel == self.dm(user)
        root = thread.root_ts if thread and not direct else None
        activity = self.activity("message", user, channel, root, **self._typed(text, channel))
        activity["attachments"] = [self._attach(file, direct) for file in files]
        if thread and direct:
            activity["text"] = f'<quoted messageId="{thread.ts}"/> {activity["text"]}'
            quote = {"type": "quotedReply", "quotedReply": {"messageId": thread.ts}}
            activity["entities"].append(quote)
        message = Message(self.team, None, text, channel, activity["id"], user, root)
        message.activity = activity
        self.team.posted[message.ts] = message
        if direct or self.consented or f"<@{self.bot_user_id}>" in text:
            await self._send(activity)
        return message

    async def edit(self, message, text):
        message.text = text
        await self._amend(message, "messageUpdate", "editMessage", text)

    async def delete(self, message):
        message.deleted = True
        await self._amend(message, "messageDelete", "softDeleteMessage", "")

    async def redeliver(self, message):
        await self._send(message.activity)

    async def click(self, user, surface, button):
        """Press the first button with this action or label."""
        named = (a for a in surface.actions if button in (a["title"], a["data"]["action"]))
        if (action := next(named, None)) is None:
            raise NotPossible(f"{surface!r} has no button {button!r}, only {surface.buttons}.")
        if isinstance(surface, Message):
            self._enter(user, surface.channel)
        if action["type"] == "Action.Execute":
            await self.execute(user, surface, action["data"])
        else:
            opens = action["data"].get("msteams") == {"type": "task/fetch"}
            await self.dialog(user, "task/fetch" if opens else "task/submit", action["data"])

    async def execute(self, user, message, data):
        """Send a button's data, whatever the card holds."""
        value = {"action": {"type": "Action.Execute", "data": data}, "trigger": "manual"}
        invoke = self.activity("invoke", user, message.channel, message.root_ts, value=value)
        answer = await self._send(invoke | {"name": "adaptiveCard/action"})
        if answer["type"] == "application/vnd.microsoft.card.adaptive":
            assert message.channel == self.dm(user), "The whole channel would see this answer."
            message.card = answer["value"]
        elif answer["value"]:
            text = answer["value"]
            for person in self.team.people.values():
                text = re.sub(rf"\b{re.escape(person.name)}\b", f"<@{person.id}>", text)
            self._private[user].append(Message(self.team, None, text, ts=next(self.team.ids)))

    async def dialog(self, user, name, data):
        invoke = self.activity("invoke", user, self.dm(user), name=name, value={"data": data})
        answer = await self._send(invoke)
        card = answer and answer["task"]["value"]["card"]["content"]
        self._dialogs[user] = card and Surface(self.team, card)

    async def submit(self, user, answers=None):
        form = self._dialogs[user]
        if not form.card.get("actions"):
            raise NotPossible(f"{form!r} has no submit button.")
        values = {field["id"]: field.get("value", "") for field in form.inputs}
        for name, answer in (answers or {}).items():
            values[f"answer:{name}"] = teams_id(answer) if answer in self.team.people else answer
        await self.dialog(user, "task/submit", values | form.card["actions"][0]["data"])

    async def command(self, user, line, channel=None):
        await self.say(user, channel or self.dm(user), line)
        await self.settle()
        return self.ephemerals(user)[-1]

    async def open_home(self, user):
        self._homes[user] = await self.command(user, "/desk home")

    async def until(self, predicate):
        async with asyncio.timeout(10):
            return await self.team.changes.until(predicate)

    def dm(self, user):
        return f"a:{user}"

    def everything(self):
        return [message for message in self.team.posted.values() if not message.is_note]

    def messages(self, channel):
        return self._under(channel, None)

    def thread(self, message):
        return self._under(message.channel, message.root_ts)

    def ephemerals(self, user):
        """Notes in this person's chat, and the passing notices that answered their clicks."""
        notes = [m for m in self.team.posted.values() if m.channel == self.dm(user) and m.is_note]
        return sorted(notes + self._private[user], key=lambda message: message.ts)

    def modal(self, user):
        return self._dialogs.get(user)

    def home(self, user):
        return self._homes.get(user)

    def permalink(self, message):
        path = f"l/message/{teams_id(message.channel)}/{message.ts}"
        return f"{self.url}/{path}?tenantId={TENANT_ID}&parentMessageId={message.root_ts}"

    def _under(self, channel, root):
        present = (message for message in self.everything() if not message.deleted)
        return [m for m in present if (m.channel, m.thread_ts) == (channel, root)]

    def _enter(self, user, channel):
        found = self.team.channels.get(channel)
        if not (found.open_to(self.team.people[user]) if found else channel == self.dm(user)):
            raise NotPossible(f"{user} cannot see {channel}.")

    def _typed(self, text, channel):
        """Mentions are written as in Slack. In a chat, where there are none, they are addresses."""
        entities = []

        def mention(token):
            person = self.team.people.get(token[1])
            if token[1] == self.bot_user_id:
                who = {"id": BOT, "name": "Desk"}
            elif person and channel not in self.team.channels:
                return f"{person.handle}@acme.example"
            elif person:
                who = {"id": f"29:{person.id}", "name": person.name}
            else:
                who = {"id": teams_id(channel), "name": self.team.channels[channel].name}
            entities.append(
                {"type": "mention", "text": f"<at>{who['name']}</at>", "mentioned": who}
            )
            return entities[-1]["text"]

        return {"text": _TOKEN.sub(mention, html.escape(text, quote=False)), "entities": entities}

    def _attach(self, file, direct):
        """A picture is pasted. Other files are shared, and only a chat's can be downloaded."""
        self.team.files[file.id] = file
        shared = f"{self.url}/shared/{file.id}"
        if file.mimetype.startswith("image/"):
            url = f"{self.service_url}v3/attachments/{file.id}/views/original"
            return {"contentType": "image/*", "contentUrl": url}
        if not direct:
            return {"contentType": "reference", "name": file.name, "contentUrl": shared}
        kind = "application/vnd.microsoft.teams.file.download.info"
        return {"contentType": kind, "name": file.name, "content": {"downloadUrl": shared}}

    async def _amend(self, message, type, event, text):
        data = message.activity["channelData"] | {"eventType": event}
        changed = {"type": type, "channelData": data} | self._typed(text, message.channel)
        await self._send(message.activity | changed)

    async def _send(self, activity):
        status, answer = await self.deliver(activity)
        if status != 200:
            raise NotAcknowledged(f"The app answered {status}.")
        return answer
