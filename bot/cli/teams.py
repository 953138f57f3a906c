"""`desk teams-package`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import DeskOption, fail, run


def package(
    desk: DeskOption,
    website: Annotated[str, typer.Option(help="Your page about the desk, which Teams links to.")],
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("desk-teams.zip"),
    version: Annotated[str, typer.Option(help="Raise it to replace an uploaded app.")] = "1.0.0",
) -> None:
    """Build the app package to upload to Microsoft Teams. It needs TEAMS_CLIENT_ID."""
    if not re.fullmatch(r"https://\S+", website):
        fail("--website must be an address that starts with https://.")
    if not re.fullmatch(r"[1-9]\d*\.\d+\.\d+", version):
        fail("--version must be three numbers, from 1.0.0 up.")
    built = run(_build(desk, website, version))
    try:
        out.write_bytes(built)
    except OSError as error:
        fail(f"Cannot write {out} ({error.strerror}).")
    typer.echo(f"Wrote {out}. Upload it in the Teams admin center, under Teams apps > Manage apps.")


async def _build(path: Path, website: str, version: str) -> bytes:
    from bot.desk.curation import reloading
    from bot.platforms.teams import package
    from bot.settings import Settings

    client_id = Settings().required("teams_client_id")
    registry, wording = reloading.read(path)
    name, words = registry.config.name, wording.words(registry.config.language)
    return package.build(package.manifest(name, words, client_id, website, version))
