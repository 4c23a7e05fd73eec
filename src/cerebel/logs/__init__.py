"""Logs as people have them, turned into evenly sampled records."""

from cerebel.logs.aligned import Aligned, align
from cerebel.logs.dataset import Dataset, Record, gather
from cerebel.logs.log import Log
from cerebel.logs.reading import read
from cerebel.logs.writing import csv_text

__all__ = ["Aligned", "Dataset", "Log", "Record", "align", "csv_text", "gather", "read"]
