"""Models as ONNX graphs: writing them, and running them without PyTorch."""
