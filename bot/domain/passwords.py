"""Finding passwords by their shape, wherever they stand.

Letters, digits and symbols all mixed are a password in any message. A plainer word, such as one
with a number after it, is one only in a message about signing in.
"""

import re
from collections.abc import Iterator

SHORTEST, LONGEST = 6, 64
LEAD_IN = 40  # characters before a word that may say what it is

_ABOUT_SIGNING_IN = re.compile(
    r"""(?ix)
        pas+w(?:or|ro|r|o)?d | pass(?:phrase|code|wort) | \b(?:pwd?|pass|creds?|credentials?)\b
      | \b(?:log|sign)(?:g?ed|g?ing|s)?[ -]?(?:me\ |back\ )?[io]n | \block(?:ed|s|out)\b
      | \b(?:typ(?:ed|ing)|enter(?:ed|ing)|put\ in|tried|reset|changed\ (?:it|mine))\b
      | \b(?:invalid|incorrect|reject|expired|prompt) | \b(?:old|new)(?:\ one\b|:|\ is|\ was|['’]s)
      | \b(?:unlock|authenticat|user\ ?name) | \b(?:wi-?fi|wireless|network|wpa\d?)\ key
      | \bcaps\ ?lock | access\ denied | \bget\ in(?:to)?\b
      | kennwort | contraseña | mot\ de\ passe | \bsenha
      | @[\w.-]{1,80}+\s{0,3}[/|:\n]  # an address, and then what goes with it
    """
)
_WORD = re.compile(r""":[\w+-]{1,40}:|(?:[^\s"“”`,;:()\[\]<>|]|:(?=[/\\\d]))++""")
_WRAPPING = "'‘’*_."
_SOMETHING_ELSE = re.compile(
    r"""(?x)
        .*(?:://|\\).* | [~.]?/.* | .*/.*/.* | [\w.-]+\.[a-z]+/.*  # links and paths
      | .*[\w.+-]@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\W* | [@#$%][\w.-]+%?\W*  # addresses and handles
      | :[\w+-]+:\W* | [@!]subteam\^\w+  # emoji, and mentions of a group
      | [\w-]+(?:\.[\w-]+)*\.\d?[a-z][a-z0-9]{0,7}\W* | (?:\w+\.){2}.+  # hosts, files, classes
      | (?i:0x[0-9a-f]+ | [0-9a-f]{7,} | [0-9a-f]{8}(?:-[0-9a-f]+){4})\W*  # codes, hashes and ids
      | \D{0,16}\d+(?:\.\d+)+[\w.-]*\W*  # versions
      | (?i:ticket|case|order|invoice|issue|room|asset|serial|error|inc|req|ref)\#\d+\W*
      | \d+-?[a-z]+\W* | \w+=.*  # amounts and settings
      | (?i:(?:office|microsoft|dynamics|win(?:dows)?|server|mac(?:os)?|ios|android|iphone|ipad
           |pixel|galaxy|oauth|auth|fido|saml|python|base)-?\d{1,4}[a-z]{0,6} | 1password\w*)\W*
    """
)
_ALL_MIXED = re.compile(
    r"(?=.*\d)(?=.*[a-z]).*(?:\w[!@$%^&*+]+\w | \w[@#$^&]\Z | \#\d*[^\W\d] | [a-z]{3}\d+!\Z)", re.X
)
_HAS_SYMBOL = re.compile(r"\w[!@#$%^&*+?~]+\w|\w[@#$%^&+~]|\A[!&*^]+\w|\d\w*[!*]")
_DIGIT_FOR_A_LETTER = re.compile(r"[A-Za-z]\d{1,4}[a-z]|[a-z]\d{1,4}[A-Z][a-z]")
_WORD_AND_NUMBER = re.compile(
    r"""(?x)
        [^\W\d_]{4,}\d+ | \d+[^\W\d_]{5,} | [^\W\d_]{4,}_[a-z]*\d+
      | (?:[^\W\d_]{3,}[-_.]){2,}\d+ | [A-Z][a-z]+(?:-[A-Z][a-z]+|-\d{2,}){2,}
    """
)
_PIN = re.compile(r"(?i)\b(?:pin|passcode)\b[^\d\n.?]{0,20}(?<![\w#-])(\d{4,8})(?![\w-]|\.\d)")
# What makes a name of a word that is only plain letters and digits.
_NAMED = re.compile(
    r"""(?ix)\b(?:
        (?: user(?:\ ?name)? | account | id | login | host(?:name)? | server | machine | laptop
          | computer | device | tag | serial | ticket | error | code | version | build | ssid
          | network | group | folder | drive | mailbox | room | printer | called | named
        )(?:\ (?:name|number|is|was|says))*
      | for | on | (?<!put\ )(?<!typed\ )(?<!typing\ )in | into
      | at | via | the | my | our | (?:in|on)\ (?:as|to)
      | (?:connect|connected|connecting|access)\ to
    )[\ :#'"`]+\Z"""
)


def spans(text: str) -> Iterator[tuple[int, int]]:
    for pin in _PIN.finditer(text):
        if not _NAMED.search(text, pin.start(), pin.start(1)):
            yield pin.span(1)
    signing_in = _ABOUT_SIGNING_IN.search(text)
    for found in _WORD.finditer(text):
        word = found[0].strip(_WRAPPING).rstrip("?")
        if not SHORTEST <= len(word) <= LONGEST or _is_something_else(word):
            continue
        start = found.start() + found[0].index(word)
        before = text[max(0, start - LEAD_IN) : start]
        if _ALL_MIXED.match(word) or (signing_in and _could_be_one(word, before)):
            yield start, start + len(word)


def _is_something_else(word: str) -> bool:
    return sum(map(str.isalpha, word)) < 3 or bool(_SOMETHING_ELSE.fullmatch(word))


def _could_be_one(word: str, before: str) -> bool:
    has_digit, has_lower = any(map(str.isdigit, word)), any(map(str.islower, word))
    mixed_case = has_lower and any(map(str.isupper, word))
    if _HAS_SYMBOL.search(word) and (has_digit or mixed_case):
        return True
    if not (has_digit and has_lower) or _NAMED.search(before):
        return False
    return bool(_WORD_AND_NUMBER.fullmatch(word) or _DIGIT_FOR_A_LETTER.search(word))
