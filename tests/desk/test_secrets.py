"""Every key here is made up, and built from parts so that no scanner takes it for a real one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.secrets import MASK, mask


def noise(length):
    return ("aB3dE6gH9jK2mN5pQ8sT1vW4yZ7" * 9)[:length]


def card(start, length=16):
    digits = start.ljust(length - 1, "7")
    doubled = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9]
    total = sum(doubled[int(d)] for d in digits[::-2]) + sum(int(d) for d in digits[-2::-2])
    return digits + str(-total % 10)


def grouped(digits, gap):
    return gap.join(digits[i : i + 4] for i in range(0, len(digits), 4))


VISA, AMEX = card("4"), card("37", 15)
KEYS = {
    "anthropic": "sk-" + "ant-api03-" + noise(40) + "_-" + noise(53),
    "openai": "sk-" + "proj-" + noise(120),
    "slack bot": "xox" + "b-1234567890-1234567890123-" + noise(24),
    "slack app": "xap" + "p-1-A0123456789-1234567890123-" + noise(64),
    "github": "gh" + "p_" + noise(36),
    "github fine-grained": "github" + "_pat_" + noise(22) + "_" + noise(59),
    "gitlab": "gl" + "pat-" + noise(20),
    "google": "AI" + "za" + noise(35),
    "google oauth": "ya" + "29." + noise(90),
    "aws": "AK" + "IA" + noise(16).upper(),
    "stripe": "sk" + "_live_" + noise(99),
    "sendgrid": "S" + "G." + noise(22) + "." + noise(43),
    "atlassian": "ATA" + "TT3" + noise(170) + "=1A2B3C4D",
    "entra": "abc8" + "Q~" + noise(20) + "~." + noise(12),
    "hugging face": "h" + "f_" + noise(34),
    "jwt": ".".join(["ey" + "J" + noise(30), "ey" + "J" + noise(80), noise(43)]),
    "visa": VISA,
    "visa with spaces": grouped(VISA, " "),
    "mastercard with dashes": grouped(card("52"), "-"),
    "amex": f"{AMEX[:4]} {AMEX[4:10]} {AMEX[10:]}",
}
LABELLED = [
    ("my password is {}", "hunter2!"),
    ("My password is {} and it does not work", "Tr0ub4dor&amp;3"),
    ("my password is {}.", "sunshine"),
    ("my password's {}, can you check", "correct-horse-battery-staple"),
    ('my passphrase is "{}" if that helps', "correct horse battery staple"),
    ("the password is “{}” now", "open sesame"),
    ("the password for the guest wifi is {} isn't it", "Welcome2027"),
    ("I changed my password to {} yesterday", "Winter2027!"),
    ("login sam password {} fails", "P@ssw0rd"),
    ("pwd: {}", "x"),
    ("*Password:* `{}`", "swordfish"),
    ("user: sam\r\npassword:\r\n{}\r\nthanks", "hunter2"),
    ("user: sam pass: {}", "123456"),
    ("Mein Passwort ist {}", "Sommer2027"),
    ("export PGPASSWORD={} && psql", "swordfish"),
    ("PASSWORD={}", "$ecret99"),
    ('{{"user": "sam", "password": "{}"}}', "it's me"),
    ("mysql --password {} -h db", "hunter22"),
    ("curl -u sam:{} https://example.com", "hunter2"),
    ("postgresql://sam:{}@db.example.com/app", "p@ss!word"),
    ("<https://sam:{}@example.com/a|link>", "swordfish"),
    ("my PIN is {}", "4821"),
    ("cvv {}", "123"),
    ("aws_secret_access_key = {}", noise(20) + "/+" + noise(18)),
    ("Authorization: Bearer {}", noise(400)),
    ("Authorization: Basic {}", noise(18) + "=="),
    ("here is the api key: {}", noise(32)),
    ("https://example.com/reset?token={}", noise(32)),
    ("https://hooks.slack.com/services/{}", "T0000/B0000/" + noise(24)),
    ("paid in 2027 {} 12/29", grouped(VISA, " ")),
]
UNLABELLED = [
    ("the password I'm using is {}", "Mapl3Syrup!456"),
    ("my vpn password doesn't work: {}", "C0ffee&Cake2027"),
    ("emma@acme.example / {}", "Wint3r!sComing99"),
    ("emma@acme.example / {}", "marmalade77"),
    ("old password was {0} and the new one is {0}", "Harbour2026"),
    ("{}", "k9!Tz#w2Lq"),
    ("I keep typing {}, and it spins.", "Bl4ckcurrant"),
    ("can't sign in (with {}) since Monday", "Lantern_204"),
    ("the phone refuses my PIN, {}", "502913"),
]
PROSE = [
    "login fails with 0x80070005 and AADSTS50126 on LT-04821",
    "can't sign in to Office365 on my iPhone15 since v17.4.1",
    "my username is jdoe42, and I am locked out of fs01.corp.example",
    "password reset fails on the network Acme5ghz, see ticket#48213",
    "I tried C:\\Users\\sam2\\login.ps1 and backup_2026.7z",
    "my PIN gives error 1603",
    "login fails :blob4life: @subteam^S01ONCALL, see wiki.example/p2p?a=1&b=cd2",
    "Is the offsite at Pier39?",
    "my password is expired",
    "My password is wrong!",
    "the password is wrong/expired",
    "I reset my password 3times",
    "password is not working",
    "the password is case-sensitive, right?",
    "Can you send a password reset link?",
    "my password is 12 characters long",
    "the password is 16-character and random",
    "my password is in 1Password",
    "1Password is great",
    "Forgot password: help",
    "Can't change my password: the page hangs",
    'It says my password is "incorrect"',
    "I need the password for Office365",
    "sam ALL=(ALL) NOPASSWD:ALL",
    "arn:aws:secretsmanager:us-east-2:123456789012:secret:payroll-db-Ab12Cd",
    "Reset my password for me, my username is sam42",
    "I forgot what my password was. Can you help?",
    "send the password to sam42@example.com",
    "reset your password: https://example.com/reset2",
    "password=<your password> or password=${DB_PASSWORD} or password=********",
    "PWD=/home/sam",
    "my token is expired and the secret is missing",
    "the pin is 4 digits, and it is a 24 pin 2 cable",
    "my boarding pass is AB1234",
    "see http://localhost:8080/users/sam@example.com",
    "git@example.com:acme/app.git",
    "It starts with -----BEGIN RSA PRIVATE KEY----- so is that the right file?",
    "task-management-and-risk-assessment-for-the-next-quarter",
    "order 112-3456789-1234567, ticket INC0012345",
    f"order number {VISA}",
    f"IMEI {card('35', 15)}",
    f"IBAN DE89 {grouped(VISA, ' ')} 00",
    f"not a card: {VISA[:-1]}{(int(VISA[-1]) + 1) % 10}",
    "id 550e8400-e29b-41d4-a716-446655440000",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    "call +1 415 555 0132 or +49 151 2345 6789",
    "https://acme.slack.com/archives/C01/p1798909200123456",
]


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
@pytest.mark.parametrize("message", ["{}", "I tried {}. No luck", "`{}`", "キーは「{}」です"])
def test_a_secret_with_a_known_shape_is_masked_whole(message, key):
    assert mask(message.format(key)) == message.format(MASK)


@pytest.mark.parametrize(("message", "secret"), LABELLED)
def test_a_labelled_secret_is_masked_and_its_sentence_kept(message, secret):
    assert mask(message.format(secret)) == message.format(MASK)


@pytest.mark.parametrize(("message", "secret"), UNLABELLED)
def test_a_password_is_masked_by_its_shape_wherever_it_stands(message, secret):
    assert mask(message.format(secret)) == message.format(MASK)


@pytest.mark.parametrize("newline", ["\n", "\r\n", " ", "\\n", "\n&gt; "])
@pytest.mark.parametrize("kind", ["", "RSA ", "OPENSSH "])
def test_a_private_key_is_masked_however_its_lines_were_pasted(kind, newline):
    begin, end = (f"-----{edge} {kind}PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
    whole = newline.join([begin, noise(64), noise(64), "aB3=", end])
    cut_short = newline.join([begin, noise(64), noise(64)])
    assert mask(f"Mine: {whole} Is it ok?") == f"Mine: -----{MASK}----- Is it ok?"
    assert mask(f"Mine: {cut_short} Is it ok?") == f"Mine: -----{MASK} Is it ok?"


@pytest.mark.parametrize("text", PROSE)
def test_ordinary_words_are_left_alone(text):
    assert mask(text) == text


fragments = st.sampled_from(
    [*KEYS.values(), MASK, "password", " is ", "pwd=", "token:", "://a:", "hunter2", *' \n"@-.,7']
)
jumbles = st.lists(fragments | st.text(max_size=3), max_size=12).map("".join)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(jumbles, st.sampled_from(list(KEYS.values())), jumbles)
def test_no_surroundings_hide_a_key_and_masking_twice_changes_nothing(before, key, after):
    masked = mask(f"{before}\n({key})\n{after}")
    assert f"({key})" not in masked
    assert mask(masked) == masked


def test_every_secret_in_a_long_paste_is_masked():
    assert mask(f"pwd=hunter2 {VISA}\n" * 1500) == f"pwd={MASK} {MASK}\n" * 1500


def test_text_built_to_need_pass_after_pass_is_dropped_whole():
    assert mask('pw: "a"' * 1000) == MASK
