"""A lane that stops in the middle of its work, to wait for another process."""

from __future__ import annotations

from struct import Struct

from .lanes import Lane
from .stream import head, now, stream

BLOCK, UNBLOCK, OFFER = 24, 25, 26
_pack_one, _pack_two = Struct("<Qqq").pack, Struct("<Qqqq").pack


def block(lane: Lane, what: str, channel: int = 0) -> None:
    if lane.is_open:
        stream.write(_pack_two(head(BLOCK, 4, lane.number), stream.word(what), channel, lane.measured_wall()))


def unblock(lane: Lane, peer: Lane | None = None, channel: int = 0, *, catches_up: bool = False) -> None:
    """It has waited for `peer`, or for whoever last sent over the channel. With `catches_up`, it has no time but that
    of the others.
    """
    if lane.is_open:
        first = head(UNBLOCK, 4, lane.number, catches_up)
        stream.write(_pack_two(first, peer.number if peer is not None else 0, channel, lane.measured_wall()))


def offer(lane: Lane, channel: int) -> None:
    """It is about to send over the channel."""
    if lane.is_open:
        stream.write(_pack_one(head(OFFER, 3, lane.number), channel, now()))
