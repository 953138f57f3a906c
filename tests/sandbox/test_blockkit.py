import pytest

from bot.sandbox import blockkit
from bot.sandbox.errors import ApiError


def plain(length):
    return {"type": "plain_text", "text": "x" * length}


def button(**changes):
    return {"type": "button", "text": plain(1)} | changes


def actions(*buttons):
    return [{"type": "actions", "elements": list(buttons)}]


def modal(**changes):
    return {"type": "modal", "title": plain(1), "blocks": []} | changes


@pytest.mark.parametrize(
    ("limit", "build"),
    [
        (50, lambda n: [{"type": "divider"}] * n),
        (3000, lambda n: [{"type": "section", "text": plain(n)}]),
        (10, lambda n: [{"type": "section", "fields": [plain(1)] * n}]),
        (2000, lambda n: [{"type": "section", "fields": [plain(n)]}]),
        (150, lambda n: [{"type": "header", "text": plain(n)}]),
        (10, lambda n: [{"type": "context", "elements": [plain(1)] * n}]),
        (25, lambda n: actions(*[button()] * n)),
        (75, lambda n: actions(button(text=plain(n)))),
        (2000, lambda n: actions(button(value="x" * n))),
        (1, lambda n: actions(*[button(action_id="same")] * n)),
        (1, lambda n: [{"type": "divider", "block_id": "same"}] * n),
        (6000, lambda n: [{"type": "markdown", "text": "x" * n}] * 2),
    ],
)
def test_a_message_may_reach_each_limit_but_not_pass_it(limit, build):
    assert blockkit.message_blocks(build(limit))
    with pytest.raises(ApiError, match=r"invalid_blocks|msg_blocks_too_long"):
        blockkit.message_blocks(build(limit + 1))


@pytest.mark.parametrize(
    ("limit", "build"),
    [
        (24, lambda n: modal(title=plain(n))),
        (3000, lambda n: modal(private_metadata="x" * n)),
        (100, lambda n: modal(blocks=[{"type": "divider"}] * n)),
    ],
)
def test_a_modal_may_reach_each_limit_but_not_pass_it(limit, build):
    assert blockkit.modal(build(limit))
    with pytest.raises(ApiError, match="invalid_arguments"):
        blockkit.modal(build(limit + 1))


def test_a_refusal_points_at_the_mistake():
    with pytest.raises(ApiError) as caught:
        blockkit.message_blocks(actions(button(), button(value="")))
    [reason] = caught.value.body["response_metadata"]["messages"]
    assert "elements/1/value" in reason


def test_a_markdown_block_loses_its_block_id():
    given = [
        {"type": "markdown", "text": "x", "block_id": "a"},
        {"type": "divider", "block_id": "b"},
    ]
    markdown, divider = blockkit.message_blocks(given)
    assert markdown["block_id"] != "a"
    assert divider["block_id"] == "b"
