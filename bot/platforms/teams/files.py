"""Downloading what people attach."""

import asyncio
import io
from urllib.parse import urlsplit

from PIL import Image

from agents.llm.claude import MAX_ATTACHMENT_BYTES
from bot.desk.core.platform import Undeliverable
from bot.domain.inputs import File
from bot.platforms.teams import api
from bot.platforms.teams.api import Api

_SHAREPOINT = (".sharepoint.com", ".sharepoint.us", ".sharepoint-mil.us")
_LONGEST_SIDE = 1568  # pixels; the model would scale a larger picture down


async def download(microsoft: Api, file: File) -> bytes:
    """The app's token goes to its own connector only. A shared file's address needs none."""
    url, connector = urlsplit(file.url), urlsplit((await microsoft.connector()).service_url)
    if url[:2] == connector[:2] and "/v3/attachments/" in url.path:
        token = await microsoft.token(microsoft.cloud.environment.bot_scope)
        pasted = await _read(microsoft, file.url, {"Authorization": f"Bearer {token}"})
        return await asyncio.to_thread(_as_png, pasted)
    in_sharepoint = url.scheme == "https" and url.netloc.endswith(_SHAREPOINT)
    if in_sharepoint or url[:2] == urlsplit(microsoft.cloud.graph)[:2]:
        return await _read(microsoft, file.url, {})
    raise Undeliverable("foreign_file")


async def _read(microsoft: Api, url: str, headers: dict[str, str]) -> bytes:
    content = bytearray()
    with api.sorted_errors():
        async with microsoft.http.stream("GET", url, headers=headers) as response:
            if not response.is_success:
                raise Undeliverable(f"http_{response.status_code}")
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_ATTACHMENT_BYTES:
                    raise Undeliverable("file_too_large")
    return bytes(content)


def _as_png(pasted: bytes) -> bytes:
    """Teams does not say what format a pasted picture has."""
    converted = io.BytesIO()
    try:
        with Image.open(io.BytesIO(pasted), formats=["PNG", "JPEG", "GIF", "WEBP"]) as picture:
            picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            picture.convert("RGBA").save(converted, "PNG")
    except (OSError, Image.DecompressionBombError):
        raise Undeliverable("not_a_picture") from None
    return converted.getvalue()
