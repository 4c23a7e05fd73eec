"""MATLAB's .fis files, for Sugeno systems."""

from cerebel.export.fis.reading import read_fis
from cerebel.export.fis.writing import fis_text

__all__ = ["fis_text", "read_fis"]
