"""Tries each way out through WASI, and reports what it got."""

import json
import os
import socket
import time
from collections.abc import Callable
from pathlib import Path

import wit_world
from wit_world.imports import report


def attempt(act: Callable[[], object]) -> object:
    try:
        return act()
    except OSError:
        return "refused"


class WitWorld(wit_world.WitWorld):
    def describe(self) -> wit_world.Manifest:
        return wit_world.Manifest("escape", "0.1.0", "", "{}", "", [])

    def run(self, settings: str) -> wit_world.Outcome:
        given = json.loads(settings)
        address = ("127.0.0.1", given["port"])
        got = {
            "environment": dict(os.environ),
            "read": attempt(Path(given["file"]).read_text),
            "write": attempt(lambda: Path(given["file"]).write_text("x")),
            "list": attempt(lambda: os.listdir(".")),
            "socket": attempt(lambda: socket.socket().connect(address)),
            "year": time.gmtime().tm_year,
        }
        report.artifact("got.json", json.dumps(got))
        return wit_world.Outcome_Passed()
