// @ts-check
// Checks that Rust is there and new enough.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

import { announce, ask, giveUp, run } from "./shell.mjs";

export function requireRust() {
  if (!ask("cargo", "--version")) {
    // A shell that was open while rustup installed it does not know the place yet.
    process.env.PATH += delimiter + join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "bin");
  }
  const found = ask("rustc", "--version")?.split(" ")[1];
  if (!found) {
    const install =
      process.platform === "win32"
        ? "winget install Rustlang.Rustup"
        : "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh";
    giveUp("Rust is not installed.", ask("rustup", "--version") ? "rustup default stable" : install);
  }
  const needed = /^rust-version = "(.+)"/m.exec(readFileSync("Cargo.toml", "utf8"))?.[1] ?? "";
  if (found.localeCompare(needed, "en", { numeric: true }) < 0) {
    giveUp(`Coppice needs Rust ${needed} or later, and this is ${found}.`, "rustup update stable");
  }
}

export function requireLinters() {
  if (ask("cargo", "fmt", "--version") && ask("cargo", "clippy", "--version")) return;
  announce("Installing rustfmt and clippy");
  const command = ["rustup", "component", "add", "rustfmt", "clippy"];
  if (run(command) !== 0) giveUp("Cannot install rustfmt and clippy.", command.join(" "));
}
