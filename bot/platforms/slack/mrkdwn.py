"""Slack's markup, in both directions."""

import re
from urllib.parse import quote

from bot.domain.places import Place
from bot.views.content import Channel, Link, Mention, Moment, Span, Strong, Text, ThreadLink

_TOKEN = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
# A zero-width space after `<` or `@` leaves the text as it looks, and stops it being a mention.
_SUMMONS = re.compile(r"(?:<|&lt;|&#0*60;|&#x0*3c;)(?=\\?[!@#])|@(?=here|channel|everyone)", re.I)
ID = re.compile(r"[A-Z0-9]+")


def defuse(markdown: str) -> str:
    return _SUMMONS.sub("\\g<0>\u200b", markdown)


def escape(text: str) -> str:
    return defuse(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def render(text: Text, workspace_url: str) -> str:
    return "".join(_span(span, workspace_url) for span in text)


def plain(typed: str) -> str:
    """A message's text as its author typed it."""

    def untoken(token: re.Match[str]) -> str:
        target, label = token[1], token[2]
        if target.startswith(("@", "#")):
            return target[0] + (label or target[1:])
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        return (label or target) if not label or label in target else f"{label} ({target})"

    return _unescape(_TOKEN.sub(untoken, typed))


def bare(typed: str) -> str:
    """A command's text, with mentions reduced to ids and links to addresses."""
    return _unescape(_TOKEN.sub(lambda token: token[1].lstrip("@#"), typed))


def permalink(place: Place, workspace_url: str) -> str:
    ts = place.thread
    query = f"thread_ts={ts}&cid={place.conversation}"
    return f"{workspace_url}archives/{place.conversation}/p{ts.replace('.', '')}?{query}"


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _span(span: Span, workspace_url: str) -> str:
    match span:
        case str():
            return escape(span)
        case Strong(text):
            return f"*{escape(text)}*"
        case Mention(who) | Channel(who) if not ID.fullmatch(who):
            return escape(who)
        case Mention(who) | Channel(who) if who.startswith(("U", "W")):
            return f"<@{who}>"
        case Mention(group):
            return f"<!subteam^{group}>"
        case Channel(channel):
            return "a direct message" if channel.startswith("D") else f"<#{channel}>"
        case Link(url, label) if url.startswith(("https://", "http://")):
            address = quote(url, safe="%/:?#[]!$&'()*+,;=").replace("&", "&amp;")
            return f"<{address}|{escape(' '.join(label.split()))}>"
        case Link(_, label):
            return escape(label)
        case ThreadLink(place, label):
            return _span(Link(permalink(place, workspace_url), label), workspace_url)
        case Moment(at, relative):
            shape = "{ago}" if relative else "{date_short_pretty} at {time}"
            return f"<!date^{int(at.timestamp())}^{shape}|{at:%a %d %b %H:%M %Z}>"
