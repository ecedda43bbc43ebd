"""The generators, each as its own documentation calls it."""

from typing import NamedTuple


class Contender(NamedTuple):
    """All three are source text, so that timing adds no call of its own. They can use `NODE` and `STORE`."""

    setup: str
    call: str
    close: str = "pass"


def ours(settings: str) -> Contender:
    return Contender(f"import rimeid; ids = rimeid.Generator({settings})", "ids.next_id()", "ids.close()")


CONTENDERS = {
    "floor": Contender("pass", "0"),
    "rimeid": ours("node=NODE"),
    "rimeid, leased": ours("store=STORE"),
    "rimeid, leased, anchored": ours("store=STORE, clock='anchored'"),
    # It gives None until it has an ID.
    "snowflake-id": Contender(
        "import snowflake; ids = snowflake.SnowflakeGenerator(NODE)", "next(ids) or next(filter(None, ids))"
    ),
    # Several machine ids are its answer to Sonyflake's 256 IDs in 10 ms.
    "sonyflake-turbo": Contender(
        "import sonyflake_turbo; ids = sonyflake_turbo.SonyFlake(*range(160 * NODE, 160 * NODE + 160))", "next(ids)"
    ),
    "tsidpy": Contender("import tsidpy; ids = tsidpy.TSIDGenerator(node=NODE)", "ids.create()"),
    "rimeid.uuid7": Contender("from rimeid import uuid7", "uuid7()"),
    "uuid_utils.compat.uuid7": Contender("from uuid_utils.compat import uuid7", "uuid7()"),
    "rimeid.ulid": Contender("from rimeid import ulid", "ulid()"),
    "ulid-transform": Contender("from ulid_transform import ulid_now", "ulid_now()"),
    "python-ulid": Contender("from ulid import ULID", "ULID()"),
}
