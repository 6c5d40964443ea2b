"""The user's own code, which a cluster has to be sent and a resumed run has to share."""

import sys
from pathlib import Path


def local_modules() -> dict[str, Path]:
    """The files of the modules that were imported from the current folder, by their names."""
    folder, found = Path.cwd(), {}
    for name, module in sys.modules.copy().items():
        file, top = getattr(module, "__dict__", {}).get("__file__"), name.partition(".")[0]
        if isinstance(file, str) and top != "lanewise" and Path(file).is_relative_to(folder):
            first, *_ = Path(file).relative_to(folder).parts
            if first.partition(".")[0] == top:
                found[name] = Path(file)
    return found
