// A mocha reporter that writes a line of JSON for each case, as soon as the case has ended.

const { appendFileSync } = require("node:fs");

const report = process.env.TIDEGATE_REPORT ?? "";

/**
 * @typedef {{ title: string, root?: boolean, type?: string, file?: string, parent?: Test }} Test
 * @typedef {{ on(event: string, listener: (test: Test, error?: Error) => void): void }} Runner
 */

/**
 * The titles of its groups, and its own. Mocha has `titlePath` only since version 4.
 * @type {(test?: Test) => string[]}
 */
const titles = (test) => (test && !test.root ? [...titles(test.parent), test.title] : []);

/** @type {(test: Test, status: string, error?: Error) => void} */
const write = (test, status, error) => {
  const said = error ? (error.stack ?? String(error)) : "";
  const line = { file: test.file ?? test.parent?.file ?? "", name: titles(test), status, said };
  appendFileSync(report, `${JSON.stringify(line)}\n`);
  console.log(`${status}: ${line.name.join(" > ")}${said && `\n${said}`}`);
};

module.exports = class {
  // Under `--growl`, an older mocha reads this at the end, and would never exit without it.
  stats = {};

  /** @param {Runner} runner */
  constructor(runner) {
    // Probes read this.
    runner.on("suite", (suite) => (process.env.TIDEGATE_CASE = suite.file ?? ""));
    runner.on("test", (test) => (process.env.TIDEGATE_CASE = `${test.file ?? ""}\t${test.title}`));
    runner.on("pass", (test) => write(test, "passed"));
    runner.on("pending", (test) => write(test, "skipped"));
    // The cases after a failed hook do not run.
    runner.on("fail", (test, error) => write(test, test.type === "hook" ? "broken" : "failed", error));
  }
};
