// Records which test ran each probe. It is evaluated with no `require`, in whatever context a runner gives the code.

const { appendFileSync } = process.getBuiltinModule("node:fs");
// Past so many tests, a probe names only their files.
const MAX_NAMED = 200;

/** @type {Map<number, Set<string>>} */
const recorded = new Map();

/** @returns {(string | undefined)[]} The running test's file and name. */
const currentTest = () => {
  const vitest = Reflect.get(globalThis, "__vitest_worker__");
  if (vitest) return [vitest.filepath, vitest.current?.type === "test" ? vitest.current.name : ""];
  const bun = Reflect.get(globalThis, "Bun");
  if (bun) return [bun.main];
  const jest = Reflect.get(globalThis, "expect")?.getState?.();
  if (jest?.testPath) return [jest.testPath, jest.currentTestName];
  // node:test starts a process for each file.
  return process.env.TIDEGATE_CASE?.split("\t") ?? [process.argv[1]];
};

/** @param {number} probe */
const ran = (probe) => {
  const tests = recorded.get(probe) ?? new Set();
  recorded.set(probe, tests);
  const [file = "", name = ""] = currentTest();
  const test = `${file}\t${tests.size < MAX_NAMED ? name : ""}`;
  if (!tests.has(test)) {
    tests.add(test);
    appendFileSync("HITS", `${probe}\t${test.replaceAll("\n", " ")}\n`);
  }
};

// It is not enumerable, so mocha does not take it for a leak.
Object.defineProperty(globalThis, "__tidegateRan", { value: ran, configurable: true });
