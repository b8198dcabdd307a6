// @ts-check
// Starting programs, and telling the person what happens.

import { spawnSync } from "node:child_process";

/** @param {string} step */
export function announce(step) {
  console.error(`==> ${step}`);
}

/**
 * @param {string} problem
 * @param {string} command What the person can run to mend it.
 * @returns {never}
 */
export function giveUp(problem, command) {
  console.error(`\nerror: ${problem} Run this, then try again:\n\n  ${command}\n`);
  process.exit(1);
}

/**
 * Runs a command on this terminal.
 * @param {string[]} command
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 * @returns {number} Its exit status.
 */
export function run([program, ...args], options) {
  const { status, error } = spawnSync(program, args, { stdio: "inherit", ...options });
  if (error) console.error(`error: cannot start ${program}: ${error.message}`);
  return status ?? 1;
}

/**
 * @param {string[]} command
 * @returns {string | undefined} What it prints, if it succeeds.
 */
export function ask(...[program, ...args]) {
  const { status, stdout } = spawnSync(program, args, { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });
  return status === 0 ? stdout : undefined;
}

/** @param {string} program */
export function hasProgram(program) {
  return ask("sh", "-c", 'command -v "$0"', program) !== undefined;
}
