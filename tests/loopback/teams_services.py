"""Microsoft's side, on loopback: sign-in, signing keys, the bot connector and Graph."""

import copy
import functools
import itertools
import json
import time
from dataclasses import dataclass

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.sandbox.changes import Changes
from bot.sandbox.faults import Faults
from tests.loopback.teams_cards import Message, teams_id

CLIENT_ID, TENANT_ID, GROUP_ID, ELSEWHERE = map(teams_id, ("app", "tenant", "team", "elsewhere"))
CLIENT_SECRET = "loopback-secret"
TEAM = teams_id("C00TEAM")
SCOPES = {
    "connector": "https://api.botframework.com/.default",
    "graph": "https://graph.microsoft.com/.default",
}
LARGEST_MESSAGE = 80_000  # bytes of UTF-16
PAGE = 4  # small, so that every listing has several pages


@functools.cache
def signing_key(owner):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def refusal(kind, code):
    return kind(text=json.dumps({"error": {"code": code}}), content_type="application/json")


@dataclass
class Call:
    method: str
    args: dict


class Tenant:
    """One team, made from a sandbox `Workspace`. Calls and faults go by their handlers' names."""

    def __init__(self, workspace):
        self.people = {person.id: copy.copy(person) for person in workspace.people}
        self.channels = {channel.id: copy.deepcopy(channel) for channel in workspace.channels}
        self.groups = {group: list(members) for group, members in workspace.groups.items()}
        self.permissions = ["User.Read.All", "GroupMember.Read.All"]
        self.without_app = set()  # people who have it only through the team
        self.posted, self.calls, self.files = {}, [], {}
        self.faults, self.changes = Faults(0), Changes()
        self.ids = map(str, itertools.count(int(time.time() * 1000)))
        self._handles = {}

    def handle(self, id):
        if id not in self._handles:
            self._handles = {teams_id(h): h for h in (*self.people, *self.channels, *self.groups)}
        return self._handles.get(id, id)

    def application(self):
        app = web.Application(middlewares=[self._guard], client_max_size=2**22)
        talk = "/connector/v3/conversations"
        activity = f"{talk}/{{conversation}}/activities/{{id}}"
        channel = f"/graph/v1.0/teams/{GROUP_ID}/channels/{{conversation}}"
        app.add_routes(
            [
                web.post(f"/login/{TENANT_ID}/oauth2/v2.0/token", self.token),
                web.get("/login/keys", self.keys),
                web.get("/shared/{id}", self.file),
                web.get("/connector/v3/attachments/{id}/views/original", self.file),
                web.get(f"/connector/v3/teams/{TEAM}", self.team),
                web.post(talk, self.open_chat),
                web.get(f"{talk}/{{conversation}}/members/{{id}}", self.member),
                web.post(f"{talk}/{{conversation}}/activities", self.post),
                web.put(activity, self.update),
                web.delete(activity, self.delete),
                web.route("*", f"{activity}/reactions/1f440_eyes", self.react),
                web.get("/graph/v1.0/users/{id}", self.user),
                web.get("/graph/v1.0/groups/{id}/transitiveMembers", self.group),
                web.get(channel, self.channel),
                web.get(f"{channel}/allMembers", self.members),
                web.get(f"{channel}/messages", self.history),
                web.get(f"{channel}/messages/{{id}}/replies", self.history),
            ]
        )
        return app

    @web.middleware
    async def _guard(self, request, handler):
        if request.match_info.http_exception:
            raise request.match_info.http_exception
        scope = SCOPES.get(request.path.split("/")[1])
        if request.headers.get("Authorization") != (scope and f"Bearer {self._token(scope)}"):
            raise refusal(web.HTTPUnauthorized, "WrongToken")
        method = request.match_info.handler.__name__
        args = await request.json() if request.content_type == "application/json" else {}
        conversation = request.match_info.get("conversation", "").partition(";")[0]
        call = Call(method, args | {"channel": self.handle(conversation) or None})
        self.calls.append(call)
        fault = self.faults.for_call(method, call.args)
        if isinstance(fault, int):
            return web.json_response({}, status=fault, headers={"Retry-After": "1"})
        answer = await handler(request)
        self.changes.announce()
        if fault == "drop":
            request.transport.close()
        return answer if isinstance(answer, web.Response) else web.json_response(answer)

    async def token(self, request):
        form = await request.post()
        if (form["client_id"], form["client_secret"]) != (CLIENT_ID, CLIENT_SECRET):
            return web.json_response({"error": "invalid_client"}, status=401)
        return {"access_token": self._token(form["scope"]), "expires_in": 3599}

    async def keys(self, request):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(
            signing_key("microsoft").public_key(), as_dict=True
        )
        return {"keys": [key | {"kid": "loopback", "use": "sig"}]}

    async def file(self, request):
        return web.Response(body=self.files[request.match_info["id"]].content)

    async def team(self, request):
        return {"id": TEAM, "aadGroupId": GROUP_ID}

    async def member(self, request):
        person = self._person(request.match_info["id"].removeprefix("29:"))
        return {"id": f"29:{person.id}", "aadObjectId": teams_id(person.id)}

    async def open_chat(self, request):
        body = await request.json()
        (member,) = body["members"]
        person = self._person(member["id"].removeprefix("29:"))
        by_object_id = not member["id"].startswith("29:")
        if body["tenantId"] != TENANT_ID or (by_object_id and person.id in self.without_app):
            raise refusal(web.HTTPForbidden, "ForbiddenOperationException")
        return {"id": f"a:{person.id}"}

    async def post(self, request):
        channel, root = self._conversation(request)
        card = await self._card(request)
        message = Message(self, card, channel=channel, ts=next(self.ids), thread_ts=root or None)
        self.posted[message.ts] = message
        return {"id": message.ts}

    async def update(self, request):
        self._message(request).card = await self._card(request)
        return {"id": request.match_info["id"]}

    async def delete(self, request):
        self._message(request).deleted = True
        return {}

    async def react(self, request):
        self._message(request).reactions = {"eyes": ["app"]} if request.method == "PUT" else {}
        return {}

    async def user(self, request):
        person = self._person(request.match_info["id"])
        return {
            "id": teams_id(person.id),
            "displayName": person.name,
            "userType": "Guest" if person.guest else "Member",
            "jobTitle": person.title or None,
            "preferredLanguage": person.locale,
        }

    async def group(self, request):
        members = self.groups.get(self.handle(request.match_info["id"]))
        if members is None:
            raise refusal(web.HTTPNotFound, "Request_ResourceNotFound")
        users = [{"@odata.type": "#microsoft.graph.user", "id": teams_id(m)} for m in members]
        return _page(request, [{"@odata.type": "#microsoft.graph.group", "id": GROUP_ID}, *users])

    async def channel(self, request):
        channel = self.channels[self._conversation(request)[0]]
        return {"displayName": channel.name, "membershipType": kind(channel)}

    async def members(self, request):
        channel = self.channels[self._conversation(request)[0]]
        people = (self.people[member] for member in sorted(channel.members))
        members = [
            {
                "userId": teams_id(p.id),
                "displayName": p.name,
                "roles": ["guest"] * p.guest,
                "tenantId": TENANT_ID,
            }
            for p in people
        ]
        partners = [{"userId": ELSEWHERE, "roles": [], "tenantId": ELSEWHERE}] * channel.external
        return _page(request, members + partners)

    async def history(self, request):
        where = self._conversation(request)[0], request.match_info.get("id")
        found = [m for m in self.posted.values() if (m.channel, m.thread_ts) == where]
        return _page(request, [message.in_graph(CLIENT_ID) for message in reversed(found)])

    def _token(self, scope):
        return jwt.encode({"aud": scope, "roles": self.permissions}, None, "none")

    def _person(self, id):
        for person in self.people.values():
            if self.handle(id) == person.id or id.lower() == f"{person.handle}@acme.example":
                return person
        raise refusal(web.HTTPNotFound, "Request_ResourceNotFound")

    def _conversation(self, request):
        id, _, root = request.match_info["conversation"].partition(";messageid=")
        channel = self.channels.get(self.handle(id))
        if not (channel or (id.startswith("a:") and not root)):
            raise refusal(web.HTTPNotFound, "ConversationNotFound")
        if channel and not channel.has_app:
            raise refusal(web.HTTPForbidden, "BotNotInConversationRoster")
        return self.handle(id), root

    def _message(self, request):
        message = self.posted.get(request.match_info["id"])
        if not message or message.deleted or message.channel != self._conversation(request)[0]:
            raise refusal(web.HTTPNotFound, "ActivityNotFoundInConversation")
        return message

    async def _card(self, request):
        body = await request.json()
        if len(json.dumps(body, ensure_ascii=False).encode("utf-16")) > LARGEST_MESSAGE:
            raise web.HTTPRequestEntityTooLarge(LARGEST_MESSAGE, 0)
        if body.get("text"):  # Teams would split it from the card, into a second message
            raise refusal(web.HTTPBadRequest, "BadSyntax")
        (attachment,) = body["attachments"]
        return attachment["content"]


def kind(channel):
    return "shared" if channel.external else "private" if channel.private else "standard"


def _page(request, items):
    start = int(request.query.get("$skiptoken", 0))
    following = {"@odata.nextLink": str(request.url.update_query({"$skiptoken": start + PAGE}))}
    return {"value": items[start : start + PAGE]} | (following if items[start + PAGE :] else {})
