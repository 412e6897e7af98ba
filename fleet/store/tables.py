"""The schema. A change here needs a file in `migrations/versions`; a test compares the two.

Ids come from `counters`, so that none is ever used twice and a backup restores into either database.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()

# What was received or entered.

vehicles = Table(
    "vehicles",
    metadata,
    Column("name", Text, primary_key=True),
    Column("last_contact_utc", Double),
    Column("status", LargeBinary),
    Column("revoked", Boolean, nullable=False, default=False),
    Column("set_aside", BigInteger, nullable=False, default=0),
)
logins = Table(
    "logins",
    metadata,
    Column("role", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("broker_hash", Text, nullable=False),
)
models = Table(
    "models",
    metadata,
    Column("vehicle", Text, primary_key=True),  # empty for a model that was imported
    Column("id", Text, primary_key=True),
    Column("summary", LargeBinary, nullable=False),
)
drives = Table(
    "drives",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("vehicle", Text, ForeignKey("vehicles.name"), nullable=False),
    Column("name", Text, nullable=False),
    Column("counted_run", Integer),
    UniqueConstraint("name", "vehicle"),
)
runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("drive", Integer, ForeignKey("drives.id"), nullable=False),
    Column("name", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("unbroken", Integer, nullable=False),  # what a receipt says
    Column("last", Integer),  # the sequence number of the finding marked `last`
    Column("arrival", BigInteger, nullable=False),  # a newer run has a higher one
    Column("heard_utc", Double, nullable=False),
    UniqueConstraint("drive", "name"),
)
counted_runs = drives.join(runs, runs.c.id == drives.c.counted_run)
findings = Table(
    "findings",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("sequence", Integer, primary_key=True),
    Column("readable", Boolean, nullable=False),
    Column("body", LargeBinary, nullable=False),
)
set_aside = Table(
    "set_aside",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("utc", Double, nullable=False),
    Column("vehicle", Text),
    Column("topic", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("beginning", LargeBinary, nullable=False),
)
verdicts = Table(
    "verdicts",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("place", Text, ForeignKey("places.id"), nullable=False, index=True),
    Column("utc", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("author", Text, nullable=False),
)
blobs = Table(
    "blobs",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
)
counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

# What is derived.

tasks = Table(
    "tasks",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("drive", Integer, primary_key=True),
    Column("leg", Integer, primary_key=True),
    Column("rank", Integer, nullable=False),
    Column("asked", Integer, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("holder", Text),
    Column("held_until_utc", Double, nullable=False),
    Index("tasks_in_order", "rank", "drive", "leg"),
)
legs = Table(
    "legs",
    metadata,
    Column("drive", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("version", BigInteger, nullable=False, index=True),
    Column("vehicle", Text, nullable=False),
    Column("first_utc", Double),
    Column("last_utc", Double, index=True),
    Column("south", Double),
    Column("north", Double),
    Column("west", Double),
    Column("east", Double),
    Column("undated", Integer, nullable=False),
    Column("network", BigInteger, nullable=False),
    Column("readings", LargeBinary, nullable=False),
)
places = Table(
    "places",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("lat", Double, nullable=False),
    Column("lon", Double, nullable=False),
    Column("heading_deg", Double),
    Column("hits", Integer, nullable=False),
    Column("label", Text, nullable=False),
    Column("first_utc", Double),  # of its first hit
    Column("last_utc", Double),  # of its last visit or verdict
    Column("changes", Integer, nullable=False, index=True),  # since it was last judged
    Column("defect", LargeBinary),
    Column("hazard_until_utc", Double, index=True),
    Index("places_by_position", "lat", "lon"),
)
visits = Table(
    "visits",
    metadata,
    Column("drive", Integer, nullable=False),
    Column("leg", Integer, nullable=False),
    Column("place", Text, nullable=False),
    Column("utc", Double, nullable=False),
    Column("label", Text),
    Column("confidence", Double),
    Column("severity", Double),
    Column("start", Double, nullable=False),
    Column("end", Double, nullable=False),
    Column("starter", Boolean, nullable=False),
    Column("lat", Double),
    Column("lon", Double),
    Index("visits_by_leg", "drive", "leg"),
    Index("visits_by_place", "place", "label"),
)
