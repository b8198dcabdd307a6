// @ts-check
// The notices of everything that is built into the programs.

import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";

const SHIPPED = ["coppice", "coppice-desktop", "coppice-ui"];
const NOTICE = /^(licen[cs]e|copying|copyright|notice|unlicense)|-(OFL|LICENSE)\.txt$/i;

/**
 * @param {string} host Rust's name for this system.
 * @returns {string} Each text once, under the names of all that it covers.
 */
export function thirdPartyNotices(host) {
  const crates = shippedCrates(host);
  const sources = crates.map((crate) => [`${crate.name} ${crate.version}`, dirname(crate.manifest_path)]);
  /** @type {Map<string, Set<string>>} */
  const texts = new Map();
  for (const [name, folder] of [["The interface's fonts, icons and scripts", "ui/public"], ...sources]) {
    for (const text of notices(folder, 1)) texts.set(text, (texts.get(text) ?? new Set()).add(name));
  }
  const list = crates.map((crate) => `${crate.name} ${crate.version}: ${crate.license ?? "see below"}`).sort();
  const sections = [...texts].map(([text, names]) => `${"=".repeat(79)}\n${[...names].join(", ")}\n\n${text}`);
  return ["Coppice is built from these crates, whose source is on crates.io.", list.join("\n"), ...sections, ""].join("\n\n");
}

/** @param {string} host */
function shippedCrates(host) {
  const platforms = [host, "wasm32-unknown-unknown"].flatMap((name) => ["--filter-platform", name]);
  const json = execFileSync("cargo", ["metadata", "--format-version", "1", ...platforms], { maxBuffer: 1 << 28 });
  /** @type {{ packages: any[], resolve: { nodes: any[] } }} */
  const { packages, resolve } = JSON.parse(json.toString());
  const reached = new Set(packages.filter((crate) => SHIPPED.includes(crate.name)).map((crate) => crate.id));
  // A set's loop also visits what is added during it.
  for (const id of reached) {
    for (const { pkg, dep_kinds } of resolve.nodes.find((node) => node.id === id).deps) {
      if (dep_kinds.some((/** @type {any} */ use) => use.kind === null)) reached.add(pkg);
    }
  }
  return packages.filter((crate) => crate.source && reached.has(crate.id));
}

/**
 * @param {string} folder
 * @param {number} depth A C library that a crate brings along has its licence one folder down.
 * @returns {string[]}
 */
function notices(folder, depth) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return depth > 0 ? notices(path, depth - 1) : [];
    return NOTICE.test(entry.name) ? [readFileSync(path, "utf8").trim()] : [];
  });
}
