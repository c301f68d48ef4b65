// A node:test reporter that writes a line of JSON for each case.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** @param {string | undefined} file */
const pathOf = (file = "") => (file.startsWith("file:") ? fileURLToPath(file) : resolve(file));

/** @param {AsyncIterable<import("node:test/reporters").TestEvent>} events */
export default async function* report(events) {
  /** @type {{ name: string, hasCases: boolean }[]} */
  const started = [];
  /** @type {Map<string, string>} */
  const printed = new Map();
  for await (const { type, data } of events) {
    if (type === "test:stderr") {
      printed.set(pathOf(data.file), (printed.get(pathOf(data.file)) ?? "") + data.message);
    } else if (type === "test:start") {
      started.length = data.nesting;
      started.forEach((group) => (group.hasCases = true));
      started.push({ name: data.name, hasCases: false });
    } else if (type === "test:pass" || type === "test:fail") {
      const file = pathOf(data.file);
      /** @type {(Error & { failureType?: string }) | undefined} */
      const error = type === "test:fail" ? data.details.error : undefined;
      const name = [...started.slice(0, data.nesting).map((group) => group?.name), data.name];
      const isFile = data.nesting === 0 && resolve(data.name) === file;
      const isGroup = data.details.type === "suite" || started[data.nesting]?.hasCases;
      const cause = error?.cause ?? error;
      let said = cause instanceof Error ? (cause.stack ?? cause.message) : String(cause ?? "");
      let status = error ? "failed" : "passed";
      if (data.skip !== undefined || data.todo !== undefined) {
        status = "skipped";
      } else if (isFile || isGroup) {
        if (!error || error.failureType === "subtestsFailed") continue;
        status = isFile || data.details.type === "suite" ? "broken" : "failed";
        said = (isFile && printed.get(file)) || said;
      }
      yield `${JSON.stringify({ file, name, status, said })}\n`;
    }
  }
}
