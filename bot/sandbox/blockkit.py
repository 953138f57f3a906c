"""The part of Block Kit that the sandbox accepts, with Slack's limits."""

import secrets
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, Field

from bot.sandbox.errors import ApiError

Json = dict[str, Any]

MARKDOWN_LIMIT = 12_000
MESSAGE_LIMIT = 13_000  # undocumented; where apps report msg_blocks_too_long
TEXT_TYPES = ("plain_text", "mrkdwn", "markdown")


class _Strict(pydantic.BaseModel, extra="forbid", strict=True):
    pass


class _Plain(_Strict):
    type: Literal["plain_text"]
    text: str = Field(min_length=1, max_length=3000)
    emoji: bool = True


class _Mrkdwn(_Strict):
    type: Literal["mrkdwn"]
    text: str = Field(min_length=1, max_length=3000)
    verbatim: bool = False


def _up_to(limit: int) -> AfterValidator:
    def check(text: _Plain | _Mrkdwn) -> _Plain | _Mrkdwn:
        if len(text.text) > limit:
            raise ValueError(f"must be less than {limit + 1} characters")
        return text

    return AfterValidator(check)


def _unique(name: str, ids: Iterable[str | None]) -> None:
    given = [each for each in ids if each]
    if len(given) != len(set(given)):
        raise ValueError(f"{name} must be unique")


_Text = Annotated[_Plain | _Mrkdwn, Field(discriminator="type")]
_Id = Annotated[str, Field(min_length=1, max_length=255)]


class _Confirm(_Strict):
    title: Annotated[_Plain, _up_to(100)]
    text: Annotated[_Text, _up_to(300)]
    confirm: Annotated[_Plain, _up_to(30)]
    deny: Annotated[_Plain, _up_to(30)]
    style: Literal["primary", "danger"] | None = None


class _Button(_Strict):
    type: Literal["button"]
    text: Annotated[_Plain, _up_to(75)]
    action_id: _Id | None = None
    value: str | None = Field(None, min_length=1, max_length=2000)
    url: str | None = Field(None, min_length=1, max_length=3000)
    style: Literal["primary", "danger"] | None = None
    confirm: _Confirm | None = None
    accessibility_label: str | None = Field(None, max_length=75)


class _Control(_Strict):
    action_id: _Id | None = None
    placeholder: Annotated[_Plain, _up_to(150)] | None = None
    focus_on_load: bool = False


class _TextInput(_Control):
    type: Literal["plain_text_input"]
    initial_value: str | None = Field(None, max_length=3000)
    multiline: bool = False
    min_length: int = Field(0, ge=0, le=3000)
    max_length: int = Field(3000, ge=1, le=3000)


class _Option(_Strict):
    text: Annotated[_Plain, _up_to(75)]
    value: str = Field(min_length=1, max_length=150)
    description: Annotated[_Plain, _up_to(75)] | None = None


class _StaticSelect(_Control):
    type: Literal["static_select"]
    options: list[_Option] = Field(min_length=1, max_length=100)
    initial_option: _Option | None = None

    @pydantic.model_validator(mode="after")
    def _starts_on_an_option(self) -> Self:
        if self.initial_option and self.initial_option not in self.options:
            raise ValueError("initial_option must be one of the options")
        return self


class _UsersSelect(_Control):
    type: Literal["users_select"]
    initial_user: str | None = None


class _Block(_Strict):
    block_id: _Id | None = None


class _Markdown(_Block):
    type: Literal["markdown"]
    text: str = Field(min_length=1)


class _Section(_Block):
    type: Literal["section"]
    text: _Text | None = None
    fields: list[Annotated[_Text, _up_to(2000)]] | None = Field(None, min_length=1, max_length=10)
    accessory: _Button | None = None
    expand: bool = False

    @pydantic.model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text or self.fields):
            raise ValueError("must define either text or fields")
        return self


class _Context(_Block):
    type: Literal["context"]
    elements: list[_Text] = Field(min_length=1, max_length=10)


class _Actions(_Block):
    type: Literal["actions"]
    elements: list[_Button] = Field(min_length=1, max_length=25)

    @pydantic.model_validator(mode="after")
    def _tells_buttons_apart(self) -> Self:
        _unique("action_id", (button.action_id for button in self.elements))
        return self


class _Header(_Block):
    type: Literal["header"]
    text: Annotated[_Plain, _up_to(150)]


class _Divider(_Block):
    type: Literal["divider"]


class _Input(_Block):
    type: Literal["input"]
    label: Annotated[_Plain, _up_to(2000)]
    element: Annotated[_TextInput | _StaticSelect | _UsersSelect, Field(discriminator="type")]
    hint: Annotated[_Plain, _up_to(2000)] | None = None
    optional: bool = False


_Layout = _Section | _Context | _Actions | _Header | _Divider


class _Surface(_Strict):
    @pydantic.field_validator("blocks", check_fields=False)
    @classmethod
    def _tells_blocks_apart(cls, blocks: list[_Block]) -> list[_Block]:
        _unique("block_id", (block.block_id for block in blocks))
        return blocks


class _Message(_Surface):
    blocks: list[Annotated[_Layout | _Markdown, Field(discriminator="type")]] = Field(max_length=50)


class _View(_Surface):
    # Slack offers the markdown block in messages only.
    blocks: list[Annotated[_Layout | _Input, Field(discriminator="type")]] = Field(max_length=100)
    callback_id: str = Field("", max_length=255)
    private_metadata: str = Field("", max_length=3000)


class _Home(_View):
    type: Literal["home"]


class _Modal(_View):
    type: Literal["modal"]
    title: Annotated[_Plain, _up_to(24)]
    submit: Annotated[_Plain, _up_to(24)] | None = None
    close: Annotated[_Plain, _up_to(24)] | None = None
    clear_on_close: bool = False
    notify_on_close: bool = False

    @pydantic.model_validator(mode="after")
    def _can_be_submitted(self) -> Self:
        if not self.submit and any(block.type == "input" for block in self.blocks):
            raise ValueError("must define submit to use an input block")
        return self


def message_blocks(blocks: Any) -> list[Json]:
    """Check a message's blocks and return them as Slack stores them."""
    stored: list[Json] = _stored(_Message, {"blocks": blocks}, "invalid_blocks")["blocks"]
    markdown = sum(len(block["text"]) for block in stored if block["type"] == "markdown")
    total = sum(len(text["text"]) for text in find(stored, *TEXT_TYPES))
    if markdown > MARKDOWN_LIMIT or total > MESSAGE_LIMIT:
        raise ApiError("msg_blocks_too_long")
    return stored


def modal(view: Any) -> Json:
    return _stored(_Modal, view, "invalid_arguments")


def home(view: Any) -> Json:
    return _stored(_Home, view, "invalid_arguments")


def _stored(model: type[_Surface], given: Any, code: str) -> Json:
    try:
        surface = model.model_validate(given).model_dump(exclude_unset=True, exclude_none=True)
    except pydantic.ValidationError as error:
        raise ApiError.explaining(code, error) from None
    for block in surface["blocks"]:
        if block["type"] == "markdown" or "block_id" not in block:
            block["block_id"] = secrets.token_urlsafe(6)
    controls = find(surface, "button", "plain_text_input", "static_select", "users_select")
    for control in controls:
        control.setdefault("action_id", secrets.token_urlsafe(6))
    return surface


def find(node: Any, *types: str, skipping: str | None = None) -> Iterator[Json]:
    """Every object of these types below `node`, in order."""
    if isinstance(node, dict):
        if node.get("type") in types:
            yield node
        elif skipping is None or node.get("type") != skipping:
            yield from find(list(node.values()), *types, skipping=skipping)
    elif isinstance(node, list):
        for child in node:
            yield from find(child, *types, skipping=skipping)
