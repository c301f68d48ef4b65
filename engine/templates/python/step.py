"""Finds new lines that are marked as not to be merged."""

import json

import wit_world
from wit_world.imports import repo, report

# In two parts, so that this line is not itself marked.
DEFAULT_MARKERS = ["DO NOT " + "MERGE"]

SETTINGS_SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "markers": {
            "description": "The texts that mark a line.",
            "type": "array",
            "items": {"type": "string"},
        }
    },
}


def added_lines(file: repo.ChangedFile) -> list[tuple[int, str]]:
    """Each line that the change wrote, with its number."""
    (text,) = repo.read(repo.Tree.HEAD, [file.path])
    lines = text.value.split("\n") if isinstance(text.value, str) else []
    return [
        (number, lines[number - 1])
        for hunk in file.hunks
        for number in range(hunk.new_start, hunk.new_start + hunk.new_lines)
    ]


def flag(path: str, number: int, line: str, marker: str) -> None:
    report.add_finding(
        report.Finding(
            kind="DO_NOT_MERGE",
            priority=report.Priority.HIGH,
            confidence=100,
            path=path,
            line=number,
            symbol=None,
            key=line.strip(),
            suggested_path=None,
            message=f"This line is marked {marker}.",
            advice="Finish the line, or take it out.",
            evidence=[],
            fixes=[],
            needs_person=False,
        )
    )


class WitWorld(wit_world.WitWorld):
    def describe(self) -> wit_world.Manifest:
        return wit_world.Manifest(
            name="my-step",
            version="0.1.0",
            description="Finds new lines that are marked as not to be merged",
            settings_schema=json.dumps(SETTINGS_SCHEMA),
            grant="",
            runs_before=[],
        )

    def run(self, settings: str) -> wit_world.Outcome:
        markers: list[str] = json.loads(settings).get("markers", DEFAULT_MARKERS)
        for file in repo.compare(repo.Tree.BASE, repo.Tree.HEAD):
            if "fixtures/" in file.path:
                continue
            for number, line in added_lines(file):
                if marker := next((it for it in markers if it in line), None):
                    flag(file.path, number, line, marker)
        return wit_world.Outcome_Passed()
