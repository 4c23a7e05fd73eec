"""Logs as people have them, turned into evenly sampled records."""

from cerebel.logs.dataset import Aligned, Dataset, Record, align, csv_text, gather
from cerebel.logs.log import Log, read

__all__ = ["Aligned", "Dataset", "Log", "Record", "align", "csv_text", "gather", "read"]
