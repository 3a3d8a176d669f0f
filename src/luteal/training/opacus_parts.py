"""What Luteal uses of Opacus, imported without letting it set up the whole program's logging."""

import logging

# Opacus calls `logging.basicConfig`, which does nothing while the root logger has a handler.
logging.root.addHandler(_placeholder := logging.NullHandler())
try:
    from opacus.accountants import RDPAccountant
    from opacus.accountants.analysis.rdp import get_privacy_spent
    from opacus.optimizers import DPOptimizer
finally:
    logging.root.removeHandler(_placeholder)

__all__ = ["DPOptimizer", "RDPAccountant", "get_privacy_spent"]
