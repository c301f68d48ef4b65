"""Finds environment variables that new code reads and `.env.example` lacks."""

import json
import re
from pathlib import PurePosixPath

import wit_world
from wit_world.imports import repo, report

SETTINGS_SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "file": {"description": "The name of the example files.", "type": "string"},
        "ignore": {
            "description": "Variables that need no example.",
            "type": "array",
            "items": {"type": "string"},
        },
    },
}

SET_BY_THE_SYSTEM = ["CI", "HOME", "NODE_ENV", "PATH", "PWD", "TMPDIR", "USER"]
SOURCE = re.compile(r"\.([cm]?[jt]sx?|vue|svelte|py|go|rs|rb)$")
TEST = re.compile(r"(^|[/._-])(tests?|specs?|fixtures)[/._-]")
COMMENT = re.compile(r"\s*(#|//|\*)")
READ = re.compile(
    r"""(?:(?:process|import\.meta)\.env\.
        | (?:process\.env|\benviron|\bENV)\[["']
        | \b(?:environ\.get|[gG]etenv|LookupEnv|env::var|ENV\.fetch)\(["']
    )([A-Z][A-Z0-9_]*)\b""",
    re.VERBOSE,
)
# A line that is commented out documents an optional variable.
DECLARATION = re.compile(r"^[#\t ]*(?:export +)?(\w+)[\t ]*=", re.MULTILINE)


def text_of(path: str) -> str | None:
    (text,) = repo.read(repo.Tree.HEAD, [path])
    return text.value if isinstance(text.value, str) else None


def nearest_example(path: str, name: str) -> tuple[str, str] | None:
    """The path and text of the example file in the closest folder above."""
    for folder in PurePosixPath(path).parents:
        if (text := text_of(str(folder / name))) is not None:
            return str(folder / name), text
    return None


def new_reads(file: repo.ChangedFile) -> dict[str, int]:
    """Each variable that the change's lines read, with the first such line."""
    lines = (text_of(file.path) or "").split("\n")
    reads: dict[str, int] = {}
    for hunk in file.hunks:
        for number in range(hunk.new_start, hunk.new_start + hunk.new_lines):
            if not COMMENT.match(lines[number - 1]):
                for name in READ.findall(lines[number - 1]):
                    reads.setdefault(name, number)
    return reads


def flag(path: str, line: int, name: str, example: str) -> None:
    report.add_finding(
        report.Finding(
            kind="UNDOCUMENTED_ENV",
            priority=report.Priority.HIGH,
            confidence=90,
            path=path,
            line=line,
            symbol=name,
            key="",
            suggested_path=example,
            message=f"`{name}` is read here, and {example} lacks it.",
            advice=f"Add `{name}=` to {example}.",
            evidence=[],
            fixes=[],
            needs_person=False,
        )
    )


class WitWorld(wit_world.WitWorld):
    def describe(self) -> wit_world.Manifest:
        return wit_world.Manifest(
            name="env-example",
            version="0.1.0",
            description="Finds environment variables that .env.example lacks",
            settings_schema=json.dumps(SETTINGS_SCHEMA),
            grant="",
            runs_before=[],
        )

    def run(self, settings: str) -> wit_world.Outcome:
        given = json.loads(settings)
        for file in repo.compare(repo.Tree.BASE, repo.Tree.HEAD):
            if not SOURCE.search(file.path) or TEST.search(file.path):
                continue
            example = nearest_example(file.path, given.get("file", ".env.example"))
            if example is None:
                continue
            path, text = example
            known = DECLARATION.findall(text) + given.get("ignore", [])
            for name, line in new_reads(file).items():
                if name not in known + SET_BY_THE_SYSTEM:
                    flag(file.path, line, name, path)
        return wit_world.Outcome_Passed()
