"""The small differences between the VOC evaluators in use."""

from typing import NamedTuple

from vocEval.errors import InputError


class Protocol(NamedTuple):
    """How an IoU is compared with the threshold, and where 11-point AP samples the recall."""

    name: str
    strict: bool  # an IoU equal to the threshold fails
    recall_levels: tuple[float, ...]


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("voc", False, tuple(k / 10 for k in range(11))),
        # MATLAB builds 0:0.1:1 from both ends towards the middle.
        Protocol("matlab", False, tuple(k * 0.1 if k <= 5 else 1 - (10 - k) * 0.1 for k in range(11))),
        Protocol("py-faster-rcnn", True, tuple(k * 0.1 for k in range(11))),
    )
}

METRICS = {"11point": "11-point", "area": "area"}  # name -> as written in a sentence


def find_protocol(protocol: str | Protocol) -> Protocol:
    """The protocol of that name."""
    if isinstance(protocol, Protocol):
        return protocol
    if protocol not in PROTOCOLS:
        raise InputError(f"protocol must be one of {', '.join(PROTOCOLS)}; got {protocol!r}")
    return PROTOCOLS[protocol]


def metric_of_year(year: int | None) -> str:
    """The challenge moved from 11-point to area AP in 2010."""
    return "11point" if year is not None and year < 2010 else "area"
