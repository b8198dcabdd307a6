// @ts-check
// Behind every npm script: installs what cargo needs, then hands over to `cargo xtask`.

import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { bundle } from "./bundle.mjs";
import { requirePackages } from "./packages.mjs";
import { requireLinters, requireRust } from "./rust.mjs";
import { announce, run } from "./shell.mjs";

/** @type {Record<string, import("./packages.mjs").Purpose[]>} */
const PURPOSES = {
  start: ["build", "run"],
  build: ["build"],
  bundle: ["build"],
  test: ["build", "run", "test"],
  lint: ["build"],
  bench: ["build", "run"],
};

const [task, ...args] = process.argv.slice(2);
if (!Object.hasOwn(PURPOSES, task)) {
  console.error(`Usage: node scripts/run.mjs ${Object.keys(PURPOSES).join("|")}`);
  process.exit(2);
}

// Where the person typed the command, which a relative FOLDER starts from.
const origin = process.env.INIT_CWD ?? process.cwd();
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// The agent's commands inherit the environment, and npm's own would point their npm at this project.
for (const name of Object.keys(process.env)) {
  if (name.startsWith("npm_") || name === "INIT_CWD") delete process.env[name];
}
const env = { ...process.env };
// Stated, so that no cargo configuration can move the programs elsewhere.
const target = (process.env.CARGO_TARGET_DIR = resolve(process.env.CARGO_TARGET_DIR ?? "target"));

requireRust();
requirePackages(PURPOSES[task]);
if (task === "lint") requireLinters();

if (task !== "start" && task !== "bundle") process.exit(run(["cargo", "xtask", task, ...args]));

const built = task === "bundle" && args.includes("--no-build") ? 0 : run(["cargo", "xtask", "build"]);
if (built !== 0) process.exit(built);
if (task === "bundle") process.exit(bundle(join(target, "release"), args.filter((arg) => arg !== "--no-build")));

announce("Opening Coppice");
// Not through cargo, whose variables would reach the agent's commands too.
process.exit(run([join(target, "release", "coppice-desktop"), ...args], { cwd: origin, env }));
