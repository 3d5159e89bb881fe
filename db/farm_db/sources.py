"""Generated sources: each distinct file once, compressed, within a budget."""

import hashlib
import zlib
from collections import Counter
from datetime import timedelta
from functools import cached_property

import sqlalchemy as sa

from farm_db.connection import Database
from farm_db.records import Source, State
from farm_db.schema import alerts, files, results, runs, sources, watches
from farm_db.values import now, pack, unpack

RUN_BUDGET = 64 << 20  # bytes of new files, before compression, after which a run adds no more
TOTAL_BUDGET = 256 << 20  # compressed bytes, past which the least recently used sources go
GRACE = timedelta(days=2)  # tonight's sources must last until the night has chosen its references


class Sources(Database):
    @cached_property
    def _added(self) -> Counter[int]:
        """Bytes of new files, by run."""
        return Counter()

    def keep_source(self, run: int, source: Source) -> None:
        """A nightly run keeps every source, since any may become a reference. Others stop at a budget."""
        with self.writing() as connection:
            if connection.execute(
                sources.update().filter_by(digest=source.digest).values(used_at=now())
            ).rowcount:
                return
            budgeted = connection.scalar(sa.select(runs.c.nightly).filter_by(id=run)) is None
            if budgeted and self._added[run] > RUN_BUDGET:
                return
            digests = {name: hashlib.sha256(content).hexdigest() for name, content in source.files.items()}
            held = set(
                connection.scalars(sa.select(files.c.digest).where(files.c.digest.in_(digests.values())))
            )
            new = {digest: source.files[name] for name, digest in digests.items() if digest not in held}
            self._added[run] += sum(map(len, new.values()))
            for digest, content in new.items():
                packed = zlib.compress(content, level=1)
                connection.execute(files.insert(), {"digest": digest, "size": len(packed), "content": packed})
            manifest = pack({"files": digests, "units": dict(source.units)})
            connection.execute(
                sources.insert(), {"digest": source.digest, "used_at": now(), "manifest": manifest}
            )

    def source(self, digest: str) -> Source | None:
        with self.reading() as connection:
            packed = connection.scalar(sa.select(sources.c.manifest).filter_by(digest=digest))
            if packed is None:
                return None
            manifest = unpack(packed)
            wanted = sa.select(files).where(files.c.digest.in_(manifest["files"].values()))
            content = {row.digest: zlib.decompress(row.content) for row in connection.execute(wanted)}
        named = {name: content[file] for name, file in manifest["files"].items()}
        return Source(digest, named, {unit: tuple(reads) for unit, reads in manifest["units"].items()})

    def prune_sources(self) -> None:
        """Drop the least recently used sources past the budget, but none that a series is held against."""
        suspects = sa.select(alerts.c.after).filter_by(state=State.OPEN)
        references = sa.union(sa.select(watches.c.good), sa.select(watches.c.pinned), suspects)
        needed = sources.c.digest.in_(sa.select(results.c.source).where(results.c.id.in_(references)))
        safe = (needed | (sources.c.used_at > now() - GRACE)).label("safe")
        with self.writing() as connection:
            if (connection.scalar(sa.select(sa.func.sum(files.c.size))) or 0) <= TOTAL_BUDGET:
                return
            unclaimed = {
                row.digest: row.size for row in connection.execute(sa.select(*files.c["digest", "size"]))
            }
            total = 0
            by_worth = sa.select(sources, safe).order_by(safe.desc(), sources.c.used_at.desc())
            for row in connection.execute(by_worth).all():
                claims = set(unpack(row.manifest)["files"].values()) & unclaimed.keys()
                if row.safe or total + sum(unclaimed[file] for file in claims) <= TOTAL_BUDGET:
                    total += sum(unclaimed.pop(file) for file in claims)
                else:
                    connection.execute(sources.delete().filter_by(digest=row.digest))
            for file in unclaimed:
                connection.execute(files.delete().filter_by(digest=file))
