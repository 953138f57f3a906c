"""Applying Procrastinate's own migrations, which never change once it has released them."""

from importlib import resources

from alembic import op


def apply(after: str, through: str) -> None:
    folder = resources.files("procrastinate.sql") / "migrations"
    cursor = op.get_bind().connection.cursor()  # the driver's own, which leaves `%` alone
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        if file.name.endswith(".sql") and after < file.name[: len(through)] <= through:
            cursor.execute(file.read_text("utf-8"))
