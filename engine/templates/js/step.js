// @ts-check
// Finds new lines that are marked as not to be merged.

import * as repo from "tidegate:step/repo@0.1.2";
import * as report from "tidegate:step/report@0.1.2";

// In two parts, so that this line is not itself marked.
const DEFAULT_MARKERS = ["DO NOT " + "MERGE"];

const SETTINGS_SCHEMA = {
  type: "object",
  additionalProperties: false,
  properties: {
    markers: { description: "The texts that mark a line.", type: "array", items: { type: "string" } },
  },
};

/**
 * Each line that the change wrote, with its number.
 * @param {repo.ChangedFile} file
 */
function addedLines(file) {
  const [text] = repo.read("head", [file.path]);
  const lines = text.tag === "ok" ? text.val.split("\n") : [];
  return file.hunks.flatMap(({ newStart, newLines }) =>
    lines.slice(newStart - 1, newStart - 1 + newLines).map((line, at) => ({ line, number: newStart + at })),
  );
}

export function describe() {
  return {
    name: "my-step",
    version: "0.1.0",
    description: "Finds new lines that are marked as not to be merged",
    settingsSchema: JSON.stringify(SETTINGS_SCHEMA),
    grant: "",
    runsBefore: [],
  };
}

/** @param {string} settings */
export function run(settings) {
  /** @type {string[]} */
  const markers = JSON.parse(settings).markers ?? DEFAULT_MARKERS;
  for (const file of repo.compare("base", "head").filter(({ path }) => !path.includes("fixtures/"))) {
    for (const { line, number } of addedLines(file)) {
      const marker = markers.find((text) => line.includes(text));
      if (marker) {
        report.addFinding({
          kind: "DO_NOT_MERGE",
          priority: "high",
          confidence: 100,
          path: file.path,
          line: number,
          key: line.trim(),
          message: `This line is marked ${marker}.`,
          advice: "Finish the line, or take it out.",
          evidence: [],
          fixes: [],
          needsPerson: false,
        });
      }
    }
  }
  return { tag: "passed" };
}
