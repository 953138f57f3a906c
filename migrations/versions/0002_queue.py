"""The rest of Procrastinate 3.10's schema, and an index for finding a lock's earlier jobs."""

from alembic import op

from migrations import queue

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    queue.apply(after="02.06.00_01", through="03.04.00_50")
    op.execute(
        "CREATE INDEX ix_jobs_by_lock ON procrastinate_jobs (lock, id)"
        " WHERE status IN ('todo', 'doing')"
    )
