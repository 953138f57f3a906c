"""The `desk` command. Each command imports what it needs when it runs, so that help is quick."""

import typer

from bot.cli import (
    articles,
    backups,
    doctor,
    evaluate,
    export,
    folders,
    report,
    serve,
    teams,
    trial,
)

app = typer.Typer(
    help="Deskhand, a self-hosted support desk.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command(rich_help_panel="Try it")(trial.demo)
app.command(rich_help_panel="Try it")(trial.chat)
app.command(rich_help_panel="Make a desk")(folders.init)
app.command(rich_help_panel="Make a desk")(folders.check)
app.command("eval", rich_help_panel="Make a desk")(evaluate.evaluate)
app.command(rich_help_panel="Make a desk")(articles.articles)
app.command(rich_help_panel="Run it")(serve.serve)
app.command(rich_help_panel="Run it")(serve.worker)
app.command(rich_help_panel="Run it")(serve.migrate)
app.command(rich_help_panel="Run it")(doctor.doctor)
app.command("teams-package", rich_help_panel="Run it")(teams.package)
app.command(rich_help_panel="Run it")(backups.backup)
app.command(rich_help_panel="Run it")(backups.restore)
app.command(rich_help_panel="Run it")(report.report)
app.command(rich_help_panel="Run it")(export.export)
