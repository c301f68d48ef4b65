"""Runs `-m unittest ...` or `manage.py test ...`, and writes a line of JSON for each case."""

from __future__ import annotations

import json
import os
import runpy
import sys
import unittest
from typing import Any

REPORT = os.environ.pop("TIDEGATE_REPORT")
STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def file_of(dotted: str) -> str:
    """The file of the longest start of a dotted name that is a module."""
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        for root in sys.path:
            stem = os.path.abspath(os.path.join(root, *parts[:length]))
            for path in (stem + ".py", os.path.join(stem, "__init__.py")):
                if os.path.isfile(path):
                    return path
    return ""


def write(test: Any, status: str, said: str) -> None:
    # A subtest has its case under this name, and a class may have a test of the same name.
    if isinstance(getattr(test, "test_case", None), unittest.TestCase):
        test = test.test_case
    kind = type(test)
    name = [kind.__name__, getattr(test, "_testMethodName", "")]
    if kind.__module__ == "unittest.loader":
        # It stands for a module that could not be imported, or that skipped itself.
        file, status = file_of(name[1]), "broken" if status == "failed" else status
    elif kind.__module__ == "unittest.suite":
        # It stands for a class or a module whose set-up failed, as in `setUpClass (shop.Test)`.
        file, name = file_of(test.id().split("(")[-1].rstrip(")")), [test.id()]
        status = "broken" if status == "failed" else status
    elif kind.__module__ == "doctest":
        file, name = file_of(test.id()), [test.id()]
    else:
        file = getattr(test, "tidegate_file", None) or file_of(kind.__module__)
    with open(REPORT, "a", encoding="utf-8") as report:
        print(
            json.dumps({"file": file, "name": name, "status": status, "said": said}),
            file=report,
        )


def record(method: str, status: str) -> None:
    original = getattr(unittest.TextTestResult, method)

    def recording(result: Any, test: Any, *details: Any) -> None:
        original(result, test, *details)
        has_error = method in ("addFailure", "addError")
        write(
            test,
            status,
            result._exc_info_to_string(details[0], test) if has_error else "",
        )

    setattr(unittest.TextTestResult, method, recording)


def record_failed_subtests() -> None:
    """A case with a failed subtest gets no result of its own."""
    original = unittest.TextTestResult.addSubTest
    failed: set[str] = set()

    def recording(result: Any, test: Any, subtest: Any, error: Any) -> None:
        original(result, test, subtest, error)
        if error is not None and test.id() not in failed:
            failed.add(test.id())
            write(test, "failed", result._exc_info_to_string(error, test))

    setattr(unittest.TextTestResult, "addSubTest", recording)  # noqa: B010


def name_the_running_case() -> None:
    """Probes read this variable."""
    original = unittest.TestCase.run

    def running(test: Any, result: Any = None) -> Any:
        file = getattr(test, "tidegate_file", "")
        name = f"{type(test).__name__} > {test._testMethodName}"
        os.environ["TIDEGATE_CASE"] = f"{file}\t{name}"
        try:
            return original(test, result)
        finally:
            os.environ.pop("TIDEGATE_CASE", None)

    setattr(unittest.TestCase, "run", running)  # noqa: B010


def mark_with_file(tests: Any, file: str) -> None:
    if isinstance(tests, unittest.BaseTestSuite):
        for test in tests:
            mark_with_file(test, file)
    elif not hasattr(tests, "tidegate_file"):
        tests.tidegate_file = file


def record_files() -> None:
    """A case belongs to the file that it was found in, though its class may be imported or generated."""
    original = unittest.TestLoader.loadTestsFromModule

    def loading(loader: Any, module: Any, **options: Any) -> unittest.TestSuite:
        tests = original(loader, module, **options)
        if getattr(module, "__file__", None):
            mark_with_file(tests, os.path.abspath(module.__file__))
        return tests

    setattr(unittest.TestLoader, "loadTestsFromModule", loading)  # noqa: B010


def leave_out(files: set[str]) -> None:
    """Narrows the project's own discovery, so that a file which it would not find is still not run."""
    original = getattr(unittest.TestLoader, "_match_path")  # noqa: B009

    def matches(loader: Any, name: str, path: str, pattern: str) -> bool:
        return (
            bool(original(loader, name, path, pattern))
            and os.path.abspath(path) not in files
        )

    setattr(unittest.TestLoader, "_match_path", matches)  # noqa: B010


def main() -> None:
    for method, status in STATUSES.items():
        record(method, status)
    record_failed_subtests()
    record_files()
    name_the_running_case()
    with open(os.environ.pop("TIDEGATE_LEFT_OUT"), encoding="utf-8") as listed:
        leave_out({os.path.abspath(path) for path in listed.read().splitlines()})

    is_module = sys.argv[1] == "-m"
    sys.argv = sys.argv[2:] if is_module else sys.argv[1:]
    sys.path[0] = (
        os.getcwd() if is_module else os.path.dirname(os.path.abspath(sys.argv[0]))
    )
    # A copy of the project that was installed earlier must not be what is tested.
    if os.path.isdir("src") and not os.path.exists("src/__init__.py"):
        sys.path.insert(1, os.path.abspath("src"))
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
