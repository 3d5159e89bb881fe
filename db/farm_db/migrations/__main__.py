import sys

import sqlalchemy as sa
from alembic import command

from farm_db import schema
from farm_db.migrations import configured, upgrade

with sa.create_engine("sqlite://").begin() as connection:
    upgrade(connection)
    command.revision(configured(connection), sys.argv[1], autogenerate=True, rev_id=schema.REVISION)
