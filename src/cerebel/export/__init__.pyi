from .c.cortex_m0 import measure as measure
from .c.exporting import CExport as CExport
from .c.exporting import to_c as to_c
from .fis import fis_text as fis_text
from .fis import read_fis as read_fis
from .onnx import check_onnx as check_onnx
from .onnx import onnx_bytes as onnx_bytes
