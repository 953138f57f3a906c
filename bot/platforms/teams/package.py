"""The app package that an admin uploads to Teams: a manifest and two icons."""

import io
import json
import zipfile
from typing import Any

from PIL import Image, ImageDraw

from bot.views.content import clipped
from bot.views.wording import Words

ACCENT = "#2F5D62"
MENU = ("home", "mine", "receipt", "help")
# What a team's owner consents to: hearing follow-ups, and seeing who can read a channel.
CONSENTS = ("ChannelMessage.Read.Group", "ChannelMember.Read.Group", "ChannelSettings.Read.Group")


def build(manifest: dict[str, Any]) -> bytes:
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps(manifest, indent=2))
        archive.writestr("color.png", _bell(192, ACCENT, margin=0.24))
        archive.writestr("outline.png", _bell(32, "#FFFFFF00", margin=0.02))
    return package.getvalue()


def manifest(name: str, words: Words, client_id: str, website: str, version: str) -> dict[str, Any]:
    menu = [
        {"title": f"/desk {command}", "description": words.plain(f"teams_menu_{command}")[:128]}
        for command in MENU
    ]
    about = words.plain("teams_about")
    return {
        "$schema": "https://developer.microsoft.com/json-schemas/teams/v1.25/MicrosoftTeams.schema.json",
        "manifestVersion": "1.25",
        "version": version,
        "id": client_id,
        "name": {"short": name[:30], "full": name[:100]},
        "description": {"short": clipped(about, 80), "full": about},
        "developer": {
            "name": name[:32],
            **dict.fromkeys(("websiteUrl", "privacyUrl", "termsOfUseUrl"), website),
        },
        "icons": {"color": "color.png", "outline": "outline.png"},
        "accentColor": ACCENT,
        "bots": [
            {
                "botId": client_id,
                "scopes": ["personal", "team"],
                "supportsFiles": True,
                "commandLists": [{"scopes": ["personal"], "commands": menu}],
            }
        ],
        "supportsChannelFeatures": "tier1",  # private channels, where staff work
        "permissions": ["identity", "messageTeamMembers"],
        "validDomains": [],
        # Consent needs a resource, though nothing signs in to it.
        "webApplicationInfo": {"id": client_id, "resource": f"api://{client_id}"},
        "authorization": {
            "permissions": {
                "resourceSpecific": [{"name": name, "type": "Application"} for name in CONSENTS]
            }
        },
    }


def _bell(side: int, background: str, margin: float) -> bytes:
    """A desk bell, drawn large and scaled down, which smooths its edges."""
    large = 1024
    picture = Image.new("RGBA", (large, large), background)
    draw = ImageDraw.Draw(picture)

    def box(*hundredths: int) -> list[float]:
        return [large * (margin + (1 - 2 * margin) * n / 100) for n in hundredths]

    draw.rounded_rectangle(box(38, 12, 62, 20), large // 50, "white")
    draw.rectangle(box(46, 16, 54, 32), "white")
    draw.pieslice(box(8, 28, 92, 112), 180, 360, "white")
    draw.rounded_rectangle(box(0, 76, 100, 88), large // 40, "white")
    file = io.BytesIO()
    picture.resize((side, side), Image.Resampling.LANCZOS).save(file, "PNG")
    return file.getvalue()
