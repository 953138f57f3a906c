"""`desk report`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import DeskOption, fail, run
from bot.desk.admin.reports import MOST_DAYS

NAME = "desk-report.html"


def report(
    desk: DeskOption,
    days: Annotated[int, typer.Option(min=1, max=MOST_DAYS, help="Days, ending today.")] = 30,
    out: Annotated[Path, typer.Option(help="The page, or a folder for it.")] = Path(NAME),
) -> None:
    """Write the desk's figures as an HTML page with charts, and as CSV beside it."""
    page, table = run(_render(desk, days))
    if out.suffix.lower() not in (".html", ".htm", ".csv"):
        out /= NAME
    page_path = out.with_suffix(".html") if out.suffix.lower() == ".csv" else out
    table_path = out.with_suffix(".csv")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        page_path.write_text(page, "utf-8")
        table_path.write_text(table, "utf-8-sig", newline="")  # the mark tells Excel the encoding
    except OSError as error:
        fail(f"Cannot write {error.filename}: {error.strerror}. Choose another place with --out.")
    typer.echo(f"Wrote {page_path} and {table_path}.")


async def _render(path: Path, days: int) -> tuple[str, str]:
    import datetime

    from sqlalchemy.ext.asyncio import AsyncSession

    from agents.config import folder
    from bot.desk.admin.reports import formats, periods, sections
    from bot.settings import Settings
    from bot.store import database
    from bot.views import wording

    registry = folder.load(path)
    words = wording.load(registry.path, registry.config.language).words()
    period = periods.last(registry.config, days, datetime.datetime.now(datetime.UTC))
    async with database.opened(Settings()) as engine, AsyncSession(engine) as db:
        gathered = await sections.gather(db, period, registry, words)
    return formats.as_html(gathered), formats.as_csv(gathered)
