"""What commands share: the `--desk` option, and running with clear errors and a clean stop."""

import contextlib
from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar

import typer

T = TypeVar("T")

STARTER = Path(__file__).parents[2] / "knowledge" / "starter"
DeskOption = Annotated[Path, typer.Option(envvar="DESK_DIR", help="The desk folder.")]


def fail(message: object) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)


def run(main: Coroutine[Any, Any, T]) -> T:
    """Run to the end, or until Ctrl-C or SIGTERM, which cancel it so that it cleans up."""
    import asyncio
    import signal

    import uvloop

    async def stoppable() -> T:
        task = asyncio.ensure_future(main)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: task.cancelling() or task.cancel()
            )
        return await task

    with _explained():
        try:
            return uvloop.run(stoppable())
        except asyncio.CancelledError:
            raise typer.Exit from None


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    import psycopg
    import pydantic
    import sqlalchemy.exc

    from agents.config.mistakes import InvalidDesk
    from bot.settings import Misconfigured, Settings
    from bot.store.private import PostgresUnavailable

    try:
        yield
    except (InvalidDesk, Misconfigured, PostgresUnavailable) as error:
        fail(error)
    except (psycopg.OperationalError, sqlalchemy.exc.OperationalError) as error:
        fail(
            f"The database cannot be reached. Check DATABASE_URL.\n{getattr(error, 'orig', error)}"
        )
    except pydantic.ValidationError as error:
        if error.title != Settings.__name__:
            raise
        fail("\n".join(f"{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors()))
