"""Masking of passwords, keys, tokens and card numbers that someone has pasted into a message.

A secret is recognised by its own shape, or by the label in front of it.
Every pattern stays linear on hostile text.
"""

import re
from collections.abc import Iterator

from detect_secrets.plugins import (
    aws,
    discord,
    github_token,
    gitlab_token,
    mailchimp,
    pypi_token,
    sendgrid,
    square_oauth,
    telegram_token,
)

from bot.domain import passwords

MASK = "[secret removed]"
_PASSES = 5

Span = tuple[int, int]

# detect-secrets' other patterns are quadratic, match ordinary words, or find only a secret's start.
_BORROWED_KEYS = [
    aws.AWSKeyDetector.denylist[0],
    *discord.DiscordBotTokenDetector.denylist,
    *github_token.GitHubTokenDetector.denylist,
    *gitlab_token.GitLabTokenDetector.denylist,
    *mailchimp.MailchimpDetector.denylist,
    *pypi_token.PypiTokenDetector.denylist,
    *sendgrid.SendGridDetector.denylist,
    *square_oauth.SquareOAuthDetector.denylist,
    *telegram_token.TelegramBotTokenDetector.denylist,
]
_KEYS = [
    *(pattern.pattern for pattern in _BORROWED_KEYS),
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20}|sk-[A-Za-z0-9]{32}",  # Anthropic, OpenAI
    r"(?:xoxe\.)?(?:xox[a-z]|xapp|xwfp)-\d[\w-]{10}",  # Slack
    r"github_pat_\w{22}",
    r"AIza[\w-]{35}|GOCSPX-[\w-]{20}|ya29\.[\w.-]{20,}[\w-]|1//0[\w-]{30}",  # Google
    r"[rs]k_(?:live|test)_\w{16}|whsec_\w{24}",  # Stripe
    r"ATATT3[\w=-]{20,}",  # Atlassian
    r"[\w.~-]{3}\dQ~[\w.~-]{31,34}",  # Microsoft Entra
    r"(?:hf|npm|lin_api|ntn|shpat|dop_v1)_[A-Za-z0-9]{30}|(?:dckr_pat_|hvs\.|tskey-)[\w-]{24}",
    r"(?<![_-])eyJ[\w-]{8,}+(?:\.{1,2}[\w-]++){1,4}",  # JSON Web Tokens
]
_GAP = r"(?:\s|\\[nr]|&gt;|>)*+"  # a line break, also as JSON or a quotation writes it
_SHAPES = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"(?<![A-Za-z0-9])(?=[\w.~:/-]{{17}})(?P<secret>(?:{'|'.join(_KEYS)})[\w-]*)",
        rf"""(?x)(?P<secret>BEGIN[ A-Z0-9]{{1,20}}PRIVATE\ KEY(?:\ BLOCK)?[ -]*+
            (?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,80}}){{0,4}}
            (?:{_GAP}[A-Za-z0-9+/=]{{20,}}+)++
            (?:(?:{_GAP}[A-Za-z0-9+/=]++){{0,2}}
               {_GAP}[ -]*+END[ A-Z0-9]{{1,20}}KEY(?:\ BLOCK)?)?)""",
        r"Private-Lines: \d+\s+(?P<secret>[A-Za-z0-9+/=\s]{20,})(?<!Private)",  # PuTTY
        r"://[^\s:/@]*+:(?!\d+[?#|>,]|[$<{*]|&lt;|pass(?:word)?@)(?P<secret>[^\s/]+)@",
        r" (?:-u|--user)[ =][\"']?[\w.@-]++:(?![$<{*]|&lt;|\d+\s)(?P<secret>[^\s\"']+)",  # curl
        r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{20,})",
        r"[Aa]uthorization[\"']?: [\"']?Basic (?P<secret>[A-Za-z0-9+/]{8,}=*)",
    )
]

_LABEL = re.compile(
    r"""(?ix)(?=[abckmopst])(?:
        (?P<password>
            (?<!1)(?<!\bno)(?<!sudo\ )pass(?:word|wd|phrase|code|wort)
            | (?<![a-z])(?:pwd|pw|pass(?=["']?[:=]))
            | kennwort | contraseña | mot\ de\ passe | \bsenha)
      | \b(?:(?P<pin>pin|otp)|(?P<cvv>cv[vc]))(?:\ (?:code|number))?
      | (?:api|access|account|secret|private)[\ _-]?key | (?<!:)secret | token
      | \bbearer | (?<=[?&;])sig
    )(?![^\W_])["'*_]{0,2}
    (?:
        (?P<assigned>[\ ]{0,8}(?::=|=>|=&gt;|=)[\ ]{0,8})
      | (?:\ (?:for|on|to|of)(?:\ [^\s:]{1,40}(?<![,.?!])){1,4}?)??
        (?: (?P<colon>\ ?:[*_]{0,2}(?<![*_]{2})\s{1,8} | \ ?:)
          | (?P<verb>(?:\ (?:is|was|ist|es|est|é)|['’]s)(?:\ (?:now|still|just|set\ to))?:?\s{1,8}))
      | \ (?:(?:to|as|-)\ )?
    )"""
)
_QUOTED = re.compile(r"""(?:`{1,3}|["'“‘])(?P<value>\S[^\n]{0,200}?)(?:`+|["'”’])(?![^\W_])""")
_WORD = re.compile(r"\S*[^\s.,;]")
_CLAUSE_END = re.compile(r"[.,;]?[ \t]*(?:[\r\n]|\Z)|[.,;] ")
_NOT_A_SECRET = re.compile(
    r"""(?ix)
        \W* | x{3,} | [<\[({].*[>\])}]\W* | (?:<|&lt;|\$\{|\{\{).* | (?-i:\$[A-Z_]+)\W* | %\w+%
      | :[\w+-]+: | (?:your|my)[_-]?(?:password|\w*key|token)\W*  # emoji and placeholders
      | (?:https?://|~?/\w+/|[a-z]:\\|arn:).* | [\w.+-]+@[\w-]+\.[a-z.]+  # places
      | \d{1,3}\+?(?:-\d{1,3})?(?:-?(?:char|digit|day|month|time|bit|letter)\w*)?  # amounts
    """
)
# What people say of a password, as against what a password is.
_REMARK = re.compile(
    r"""(?ix)\W*(?:
        [\w-]{2,}(?:ed|ing|ly|ble|less|ive|ful|ous|ory|ary|ent|ect|tion|ure|ate|ic|al) | \w+n['’]t
      | (?:in|un)?(?:valid|known|safe|set|clear|changed) | wrong|weak|strong|bad|good|fine|ok|okay
      | old|new|long|short|right|same|reset|broken|stolen|forgotten|hidden|lost|gone|dead|stale|due
      | blank|empty|none|null|true|false|yes|no|not|here|there|below|above|too|now|again|it|that
      | this|what|help|please|thanks|urgent|error|issue|problem|down|out|off|on|up|in|stuck|toast
      | simple|easy|hard|complex|unique|random|secret|default|mine|ready|done|sent|string|enough
      | falsch|abgelaufen|gesperrt|ungültig|incorrect[ao]|incorreta|inv[aá]lid[ae]|expiré
    )\W*"""
)
_UNLIKE_A_WORD = re.compile(r"\d|[a-z][A-Z]|[@#$%^&+=~]|\w[!*_]\w")

_CARD = re.compile(
    r"""(?x)(?=[2-6])(?<![^\W_])(?<![+/=])(?<!\w[.-])(?=(?P<number>
        \d{14,19} | \d{4}(?P<gap>[ \u00a0.-]|\ -\ )
        (?: \d{6}(?P=gap)\d{4,5} | \d{4}(?P=gap)\d{4}(?P=gap)\d{3,4} )
    )(?![^\W_]|[.-]\w))"""
)
_ISSUED = re.compile(
    r"(?:4\d|5[1-5]|2[2-7]|6[0245]|35)\d{14}|(?:4\d|6[025])\d{17}|3[47]\d{13}|3[0689]\d{12}"
)
# One in ten of any other long number passes the Luhn check.
_OTHER_NUMBER = re.compile(
    r"""(?ix)(?:\b(?:order|invoice|tracking|ticket|case|serial|imei|reference|transaction)
        (?:\ (?:number|no|id|is))*[\ :#.]* | \b[a-z]{2}\d\d\ (?:\w{4}\ )*)\Z"""
)


def mask(text: str) -> str:
    """Replace each recognisable secret with `MASK`. Masking the result again changes nothing."""
    # Taking one secret out can bring a label or a word boundary to the one beside it.
    for _ in range(_PASSES):
        if (masked := _mask_once(text)) == text:
            return text
        text = masked
    return MASK  # only text built to need pass after pass gets here


def _mask_once(text: str) -> str:
    spans = [
        *(found.span() for found in re.finditer(re.escape(MASK), text)),
        *(found.span("secret") for shape in _SHAPES for found in shape.finditer(text)),
        *_labelled(text),
        *passwords.spans(text),
        *_cards(text),
    ]
    parts, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            parts += [text[position:start], MASK]
        position = max(position, end)
    return "".join(parts) + text[position:]


def _labelled(text: str) -> Iterator[Span]:
    position = 0
    while label := _LABEL.search(text, position):
        span = _secret_after(label, text)
        position = span[1] if span else label.start() + 4
        if span:
            yield span


def _secret_after(label: re.Match[str], text: str) -> Span | None:
    start = label.end()
    if quoted := _QUOTED.match(text, start):
        return quoted.span("value") if _is_secret(label, quoted["value"], apart=True) else None
    # A word is judged by its start, so that refusing a very long one costs little.
    word = _WORD.match(text, start, start + 100)
    if not word or not _is_secret(label, word[0], apart=bool(_CLAUSE_END.match(text, word.end()))):
        return None
    return (_WORD.match(text, start) or word).span()


def _is_secret(label: re.Match[str], value: str, *, apart: bool) -> bool:
    """A value stands `apart` when it is quoted or ends its clause."""
    if label["pin"] or label["cvv"]:
        return bool(re.fullmatch(r"\d{4,8}[!?)]*" if label["pin"] else r"\d{3,4}[!?)]*", value))
    introduced = label["assigned"] or label["colon"] or label["verb"]
    if _NOT_A_SECRET.fullmatch(value):
        return False
    has_digit = bool(re.search(r"\d", value))
    if not label["password"]:
        return has_digit and bool(re.match(rf"[\w+/=%.~-]{{{12 if introduced else 20}}}", value))
    if not introduced:
        return has_digit and len(value) >= 6 and bool(re.search(r"[^\W\d_]{2}", value))
    if _UNLIKE_A_WORD.search(value):
        return True
    is_remark = _REMARK.fullmatch(value.partition("/")[0]) or value.endswith(("?", ":"))
    return (apart or bool(label["assigned"])) and not is_remark


def _cards(text: str) -> Iterator[Span]:
    for found in _CARD.finditer(text):
        digits = re.sub(r"\D", "", found["number"])
        start = found.start()
        if (
            _ISSUED.fullmatch(digits)
            and _passes_luhn(digits)
            and not _OTHER_NUMBER.search(text, max(0, start - 30), start)
        ):
            yield found.span("number")


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in weighted) % 10 == 0
