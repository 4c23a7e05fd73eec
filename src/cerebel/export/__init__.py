"""C, ONNX and .fis files."""
