"""Models and controllers as C, ONNX and MATLAB's .fis."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
