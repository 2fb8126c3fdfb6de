"""The time zone in which a page shows its times, whatever the browser's own."""

import os
from datetime import UTC, datetime, timedelta, tzinfo


def describe_zone(zone: tzinfo | None) -> dict[str, object]:
    """None is the machine's own. The offset serves a browser that does not know the name."""
    name = str(zone or os.environ.get("TZ") or os.path.realpath("/etc/localtime"))
    offset = datetime.now(UTC).astimezone(zone).utcoffset() or timedelta()
    return {
        "timezone": name.rpartition("zoneinfo/")[2].lstrip(":"),
        "utc_offset_s": round(offset.total_seconds()),
    }
