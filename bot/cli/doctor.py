"""`desk doctor`."""

from pathlib import Path

import typer

from bot.cli.running import DeskOption, fail, run

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


def doctor(desk: DeskOption) -> None:
    """Check tokens, scopes, channels, the database and the model, and give the fix for each."""
    if problems := run(_examine(desk)):
        fail(f"\n{problems} problem{'s' * (problems > 1)} to fix.")
    typer.echo("\nNo problems.")


async def _examine(path: Path) -> int:
    import logging

    from bot.cli import services
    from bot.desk.curation import reloading
    from bot.platforms.findings import Check, Level
    from bot.platforms.slack import checkup
    from bot.settings import Settings

    logging.disable()  # the findings say it all
    settings, (registry, _) = Settings(), reloading.read(path)
    checks: dict[str, Check] = {"Slack": checkup.check} if settings.uses_slack else {}
    if settings.uses_teams:
        from bot.platforms.teams import checkup as teams_checkup

        checks["Teams"] = teams_checkup.check
    checks |= {"Database": services.check_database, "Model": services.check_model}
    if any(agent.config.credentials for agent in registry.agents.values()):
        checks["Tools"] = services.check_credentials
    problems = 0
    for subject, check in checks.items():
        typer.secho(subject, bold=True)
        async for finding in check(settings, registry):
            problems += finding.level is Level.PROBLEM
            level = typer.style(f"{finding.level:8}", fg=_COLOURS[finding.level])
            typer.echo(f"  {level} {finding.text}")
            if finding.fix:
                typer.echo(f"{'':11}Fix: {finding.fix}")
    return problems
