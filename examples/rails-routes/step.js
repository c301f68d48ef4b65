// @ts-check
// Tells test-gap, docs-gap and bruno which Rails routes a change adds and removes.
// It reads one declaration to a line, and skips routes whose paths are computed.

import * as repo from "tidegate:step/repo@0.1.2";
import * as report from "tidegate:step/report@0.1.2";

/** Each action's method, whether it is on one record, and its path's end. @type {[string, string, boolean, string][]} */
const ACTIONS = [
  ["index", "GET", false, ""],
  ["create", "POST", false, ""],
  ["new", "GET", false, "new"],
  ["show", "GET", true, ""],
  ["edit", "GET", true, "edit"],
  ["update", "PATCH", true, ""],
  ["destroy", "DELETE", true, ""],
];

/** @typedef {{ prefix: string, member?: string, collection?: string }} Scope */

/** @param {string[]} parts */
const join = (...parts) => "/" + parts.join("/").split("/").filter(Boolean).join("/");

/** @param {string} plural */
const singular = (plural) => plural.replace(/ies$/, "y").replace(/(ss|x|ch|sh)es$|s$/, "$1");

/**
 * The words that an option is given, as in `only: %i[index show]`.
 * @param {string} line
 * @param {string} name
 * @returns {string[] | undefined}
 */
function option(line, name) {
  const value = line.match(new RegExp(`\\b${name}: *(?:%[iw])?(\\[.*?\\]|[^\\s,]+)`))?.[1];
  return value === undefined ? undefined : (value.match(/[\w/-]+/g) ?? []);
}

/**
 * What one line declares, and the scope of the block that it may open.
 * @param {string} line
 * @param {Scope} scope
 * @returns {{ routes: string[], inner: Scope }}
 */
function declared(line, scope) {
  const [, word, symbol, text] = line.match(/^(\w+)[ (]*(?::(\w+)|["']([^"'#]*)["'])?/) ?? [];
  const name = option(line, "path")?.[0] ?? symbol ?? text;
  if (word === "namespace" || word === "scope") {
    return { routes: [], inner: { prefix: join(scope.prefix, name ?? "") } };
  }
  if (word === "member" || word === "collection") {
    return { routes: [], inner: { prefix: scope[word] ?? scope.prefix } };
  }
  if ((word === "resources" || word === "resource") && name) {
    const [collection, many] = [join(scope.prefix, name), word === "resources"];
    const member = many ? join(collection, ":id") : collection;
    const prefix = many ? join(collection, `:${singular(symbol ?? name)}_id`) : collection;
    const routes = ACTIONS.filter(([action]) => many || action !== "index")
      .filter(([action]) => (option(line, "only")?.includes(action) ?? true) && !option(line, "except")?.includes(action))
      .map(([, method, onRecord, end]) => `${method} ${join(onRecord ? member : collection, end)}`);
    return { routes, inner: { prefix, member, collection } };
  }
  if (["get", "post", "put", "patch", "delete"].includes(word) && name !== undefined) {
    const on = option(line, "on")?.[0];
    const prefix = (on === "member" || on === "collection" ? scope[on] : undefined) ?? scope.prefix;
    return { routes: [`${word.toUpperCase()} ${join(prefix, name)}`], inner: scope };
  }
  return { routes: word === "root" ? [`GET ${join(scope.prefix)}`] : [], inner: scope };
}

/**
 * Each route of a file, with its line.
 * @param {repo.Tree} tree
 * @param {string} path
 */
function routesIn(tree, path) {
  const [text] = repo.read(tree, [path]);
  /** @type {Map<string, number>} */
  const found = new Map();
  /** @type {Scope[]} */
  const scopes = [];
  (text.tag === "ok" ? text.val.split("\n") : []).forEach((written, at) => {
    const line = written.replace(/(^|\s)#.*/, "").trim();
    const { routes, inner } = declared(line, scopes.at(-1) ?? { prefix: "" });
    routes.forEach((route) => found.set(route.replace(/:(\w+)/g, "{$1}"), at + 1));
    if (/^(if|unless|case)\b|\bdo( \|.*\|)?$/.test(line)) scopes.push(inner);
    if (line === "end") scopes.pop();
  });
  return found;
}

/**
 * @param {Map<string, number>} routes
 * @param {Map<string, number>} others
 * @param {report.SymbolChange} change
 * @returns {report.ChangedSymbol[]}
 */
function onlyIn(routes, others, change) {
  const common = { kind: "route", change, exported: true, parameters: [], oldParameters: [] };
  return [...routes]
    .filter(([name]) => !others.has(name))
    .map(([name, line]) => ({ ...common, name, signature: name, line, endLine: line }));
}

export function describe() {
  return {
    name: "rails-routes",
    version: "0.1.0",
    description: "Tells the built-in steps which Rails routes changed",
    settingsSchema: JSON.stringify({ type: "object", additionalProperties: false }),
    grant: "",
    runsBefore: ["test-gap", "docs-gap", "bruno"],
  };
}

export function run() {
  for (const { path, oldPath } of repo.compare("base", "head")) {
    if (!/(^|\/)config\/routes\.rb$/.test(path)) continue;
    const [before, after] = [routesIn("base", oldPath ?? path), routesIn("head", path)];
    const symbols = [...onlyIn(after, before, "added"), ...onlyIn(before, after, "removed")];
    report.classify([{ path, changeType: "", confidence: 90, reason: "", symbols }]);
  }
  return { tag: "passed" };
}
