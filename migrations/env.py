"""Run by Alembic, on the connection that `bot.store.database` hands it."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], transaction_per_migration=True
)
context.run_migrations()
