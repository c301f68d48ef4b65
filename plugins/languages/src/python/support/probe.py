"""Records which test ran each probe."""

from __future__ import annotations

import os

# Tests often put mocks in place of the names in `os`.
from os import close, write
from os import open as open_file

# Past so many tests, a probe names only their files.
MAX_NAMED = 200

recorded: dict[int, set[str]] = {}


def current_test() -> list[str]:
    """The running test's file and name."""
    pytest = os.environ.get("PYTEST_CURRENT_TEST")
    if pytest:
        file, _, name = pytest.rpartition(" (")[0].partition("::")
        return [file, name.replace("::", " > ")]
    return os.environ.get("TIDEGATE_CASE", "\t").split("\t", 1)


def ran(probe: int) -> None:
    tests = recorded.setdefault(probe, set())
    file, name = current_test()
    test = f"{file}\t{name if len(tests) < MAX_NAMED else ''}"
    if test not in tests:
        tests.add(test)
        hits = open_file("HITS", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        write(hits, f"{probe}\t{test}\n".encode(errors="replace"))
        close(hits)


globals()["MODULE"]["_tidegate_ran"] = ran
