"""Has Python load a project's code from the private copy, where an editable install names the checkout."""

import importlib.machinery
import importlib.util
import os
import sys


def relocated(path: str, checkout: str, copy: str) -> str:
    real = os.path.realpath(path) + os.sep
    is_installed = real.startswith(os.path.realpath(sys.prefix) + os.sep)
    if not path or is_installed or not real.startswith(checkout + os.sep):
        return path
    return os.path.normpath(copy + real[len(checkout) :])


def redirect(checkout: str, copy: str) -> None:
    sys.path[:] = [relocated(path, checkout, copy) for path in sys.path]
    for name, module in list(sys.modules.items()):
        # setuptools maps each package to its folder in a module of its own.
        if name.startswith("__editable__"):
            mapping = getattr(module, "MAPPING", {})
            for package, path in mapping.items():
                mapping[package] = relocated(path, checkout, copy)


def run_the_hidden_one() -> None:
    """This module takes the place of any that the system or the project has."""
    others = [path for path in sys.path if path != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if os.environ.get("TIDEGATE_COPY"):
    redirect(os.environ["TIDEGATE_CHECKOUT"], os.environ["TIDEGATE_COPY"])
run_the_hidden_one()
