"""Alembic migrations. `python -m farm_db.migrations MESSAGE` drafts the next from a change to the schema."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config


def configured(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def upgrade(connection: sa.Connection) -> None:
    command.upgrade(configured(connection), "head")
