// @ts-check
// Packs the built programs into this system's installers. It compiles nothing.

import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { thirdPartyNotices } from "./licences.mjs";
import { announce, ask, giveUp, run } from "./shell.mjs";

const TAURI_CLI = "@tauri-apps/cli@2.13.1";
/** `src-tauri/bundle/config.json` names the files in here. */
const STAGE = "dist/bundle";
const WINDOWS = process.platform === "win32";
const EXE = WINDOWS ? ".exe" : "";
const USUAL_FORMATS = WINDOWS ? ["nsis"] : process.platform === "darwin" ? ["dmg"] : ["deb", "rpm"];

/**
 * @param {string} release The folder of the programs.
 * @param {string[]} formats By Tauri's names. None means the usual ones.
 * @returns {number} An exit status.
 */
export function bundle(release, formats) {
  const coppice = join(release, `coppice${EXE}`);
  if (!existsSync(coppice)) giveUp("The programs are not built.", "npm run build");
  const host = ask("rustc", "--print", "host-tuple")?.trim() ?? "";

  announce("Gathering completions, manual pages and licences");
  for (const old of [STAGE, join(release, "bundle")]) rmSync(old, { recursive: true, force: true });
  // The packages keep the modes of these files.
  process.umask(0o022);
  mkdirSync(join(STAGE, "completions"), { recursive: true });
  copyFileSync(coppice, join(STAGE, `coppice-${host}${EXE}`));
  for (const shell of ["bash", "fish", "zsh"]) {
    writeFileSync(join(STAGE, "completions", shell), execFileSync(coppice, ["completions", shell]));
  }
  writeManual(coppice, join(STAGE, "man"));
  writeFileSync(join(STAGE, "THIRD-PARTY.txt"), thirdPartyNotices(host));

  const chosen = formats.length > 0 ? formats : USUAL_FORMATS;
  writeFileSync(join(STAGE, "config.json"), JSON.stringify(configuration(chosen)));
  announce(`Packing ${chosen.join(" and ")}`);
  const options = ["--ci", "--no-binary-patching", "--config", `${STAGE}/config.json`, "--bundles", chosen.join(",")];
  // On Windows, npx is a batch file.
  return run(["npx", "--yes", TAURI_CLI, "bundle", ...options], { shell: WINDOWS });
}

/**
 * @param {string} coppice
 * @param {string} folder
 */
function writeManual(coppice, folder) {
  execFileSync(coppice, ["manual", folder]);
  for (const page of readdirSync(folder).map((name) => join(folder, name))) {
    writeFileSync(`${page}.gz`, gzipSync(readFileSync(page), { level: 9 }));
    rmSync(page);
  }
}

/** @param {string[]} formats */
function configuration(formats) {
  const config = JSON.parse(readFileSync("src-tauri/bundle/config.json", "utf8"));
  // The programs may need a C library as new as the one that they were built with.
  const glibc = ask("getconf", "GNU_LIBC_VERSION")?.trim().split(" ")[1];
  if (glibc) {
    config.bundle.linux.deb.depends.push(`libc6 (>= ${glibc})`);
    config.bundle.linux.rpm.depends.push(`libc.so.6(GLIBC_${glibc})(64bit)`);
  }
  // These two have places of their own for licences.
  if (formats.some((format) => format !== "deb" && format !== "rpm")) {
    config.bundle.resources = { "../LICENSE": "LICENSE", [`../${STAGE}/THIRD-PARTY.txt`]: "THIRD-PARTY.txt" };
  }
  return config;
}
