"""The verbs of the Python interface. Those that need PyTorch import it when called."""
