"""Starts the probes in every Python that `clockscope record` reaches, however old: so this has no new syntax."""

import os
import sys

if sys.version_info >= (3, 9):  # noqa: UP036
    import clockscope_probes

    clockscope_probes.start()

# The program sees the path, and runs the `sitecustomize`, that it would have without us.
_here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _here]
_ours = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if getattr(_error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _ours)
