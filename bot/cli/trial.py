"""`desk demo` and `desk chat`: trying a desk with no account."""

from typing import Annotated

import typer

from bot.cli.running import STARTER, DeskOption, run


def demo(
    desk: DeskOption = STARTER,
    port: Annotated[int | None, typer.Option(envvar="DESK_PORT", help="Default: 3000.")] = None,
) -> None:
    """Run the desk in a local Slack that you open in a browser."""
    from bot.cli.trials import demo

    run(demo.run(desk, port))


def chat(desk: DeskOption = STARTER) -> None:
    """Talk to the desk in this terminal, and watch it delegate."""
    import logging

    from bot.cli.process import logs
    from bot.cli.trials import chat

    logs.configure(logging.ERROR)
    run(chat.run(desk))
