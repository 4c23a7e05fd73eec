"""From a log to ranked, validated models."""

from cerebel.search.identification import identify
from cerebel.search.result import Identification

__all__ = ["Identification", "identify"]
