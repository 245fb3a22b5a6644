"""The times of a bag's images, also from a camera whose driver did not set their stamps."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from parallel_tracker.io.sources.record import Record

# A clock that counts whole seconds has ticked by then, so a stamp that has not changed is stuck.
STUCK_NS = 11 * 10**8
# Bounds the memory for finding that out, if the bag's own times stand still too.
MAX_LOOK_AHEAD = 150


def with_usable_times(records: Iterator[Record]) -> Iterator[Record]:
    """Count the bag's times from the first image, and let them stand in for useless stamps.

    A stamp is useless if it is zero or never changes. Where other images have good stamps, the new
    ones are on the same clock as those.
    """
    ahead: list[Record] = []
    for record in records:
        ahead.append(record)
        has_waited = record.time_ns - ahead[0].time_ns > STUCK_NS
        if record.stamp_ns != ahead[0].stamp_ns or has_waited or len(ahead) == MAX_LOOK_AHEAD:
            break
    if not ahead:
        return
    origin_ns, first_ns, last_ns = ahead[0].time_ns, ahead[0].stamp_ns, ahead[-1].stamp_ns
    span_ns = ahead[-1].time_ns - origin_ns
    stuck_ns = first_ns if first_ns == last_ns and span_ns > STUCK_NS else 0
    # What a stamp is, less the time since the first image.
    offset_ns = last_ns - span_ns if last_ns != first_ns else first_ns or origin_ns
    if not first_ns and last_ns and offset_ns < STUCK_NS:
        offset_ns = 0  # A simulator's clock really does start at zero.
    records = chain(iter(ahead), records)
    del ahead  # Each image is freed once it has been used.
    for record in records:
        time_ns = record.time_ns - origin_ns
        if record.stamp_ns in (0, stuck_ns):
            stamp_ns, replaced_ns = max(time_ns + offset_ns, 0), record.stamp_ns
            record = record._replace(stamp_ns=stamp_ns, replaced_stamp_ns=replaced_ns)
        else:
            offset_ns = record.stamp_ns - time_ns
        yield record._replace(time_ns=time_ns)
