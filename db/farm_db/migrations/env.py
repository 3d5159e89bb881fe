"""Run by Alembic, inside the caller's transaction."""

from alembic import context

from farm_db import schema

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=schema.metadata,
    version_table=schema.VERSION_TABLE,
    render_as_batch=True,  # SQLite alters a table by copying it
    render_item=lambda kind, item, _: "sa.DateTime()" if isinstance(item, schema.UtcTime) else False,
)
context.run_migrations()
