"""Models as ONNX files."""

from cerebel.export.onnx.exporting import check_onnx, onnx_bytes

__all__ = ["check_onnx", "onnx_bytes"]
