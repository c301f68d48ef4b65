// A mocha reporter that writes a line of JSON for each case, as soon as the case has ended.

const { appendFileSync } = require("node:fs");

const report = process.env.TIDEGATE_REPORT ?? "";

/**
 * @typedef {{ type?: string, file?: string, parent?: { file?: string }, titlePath(): string[] }} Test
 * @typedef {{ on(event: string, listener: (test: Test, error?: Error) => void): void }} Runner
 */

/** @type {(test: Test, status: string, error?: Error) => void} */
const write = (test, status, error) => {
  const said = error ? (error.stack ?? String(error)) : "";
  const line = { file: test.file ?? test.parent?.file ?? "", name: test.titlePath(), status, said };
  appendFileSync(report, `${JSON.stringify(line)}\n`);
  console.log(`${status}: ${line.name.join(" > ")}${said && `\n${said}`}`);
};

module.exports = class {
  /** @param {Runner} runner */
  constructor(runner) {
    // Probes read this.
    runner.on("suite", (suite) => (process.env.TIDEGATE_CASE = suite.file ?? ""));
    runner.on("test", (test) => (process.env.TIDEGATE_CASE = `${test.file ?? ""}\t${test.titlePath().at(-1)}`));
    runner.on("pass", (test) => write(test, "passed"));
    runner.on("pending", (test) => write(test, "skipped"));
    // The cases after a failed hook do not run.
    runner.on("fail", (test, error) => write(test, test.type === "hook" ? "broken" : "failed", error));
  }
};
