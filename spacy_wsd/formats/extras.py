"""Import the libraries that only some formats need."""

from importlib import import_module
from typing import Any

from spacy_wsd.errors import InputError


def import_extra(module: str, extra: str) -> Any:
    """Import an optional module, or say which extra of this package installs it."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"This needs {module.partition('.')[0]}, which cannot be imported. "
            f'In the spacy-wsd folder, run: pip install ".[{extra}]"'
        ) from None
