"""Alembic's entry point. `fleet.store.database.upgrade` gives it an open transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
