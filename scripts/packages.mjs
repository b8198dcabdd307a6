// @ts-check
// Installs the system's packages that a task needs and that are missing.

import { announce, ask, giveUp, hasProgram, run } from "./shell.mjs";

/** @typedef {"build" | "run" | "test"} Purpose */
/** @typedef {"apt-get" | "dnf" | "pacman"} Manager */
/** @typedef {{ purpose: Purpose, what: string, present: () => unknown } & Record<Manager, string>} Need */

/** @type {(name: string) => () => boolean} */
const program = (name) => () => hasProgram(name);
/** @type {(name: string) => () => boolean} */
const library = (name) => () => ask("pkg-config", "--exists", name) !== undefined;
/** @type {(pattern: string) => () => unknown} */
const font = (pattern) => () => ask("fc-list", pattern, "file");

/** @type {[Purpose, string, () => unknown, string, string, string][]} */
const TABLE = [
  // Purpose, what, how to tell, then its packages for apt, dnf and pacman.
  ["build", "a C compiler", program("cc"), "build-essential", "gcc make", "base-devel"],
  ["build", "pkg-config", program("pkg-config"), "pkg-config", "pkgconf-pkg-config", "pkgconf"],
  ["build", "WebKitGTK", library("webkit2gtk-4.1"), "libwebkit2gtk-4.1-dev", "webkit2gtk4.1-devel", "webkit2gtk-4.1"],
  ["build", "D-Bus", library("dbus-1"), "libdbus-1-dev", "dbus-devel", "dbus"],
  ["run", "git", program("git"), "git", "git", "git"],
  ["run", "bubblewrap", program("bwrap"), "bubblewrap", "bubblewrap", "bubblewrap"],
  ["run", "a text font", font(":lang=en"), "fontconfig fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu"],
  ["test", "Xvfb", program("Xvfb"), "xvfb xauth", "xorg-x11-server-Xvfb", "xorg-server-xvfb"],
  ["test", "WebKitWebDriver", program("WebKitWebDriver"), "webkit2gtk-driver", "/usr/bin/WebKitWebDriver", "webkitgtk-6.0"],
  ["test", "xdotool", program("xdotool"), "xdotool", "xdotool", "xdotool"],
  ["test", "Chromium", () => ["chromium", "chromium-browser", "google-chrome"].some(hasProgram), "chromium", "chromium", "chromium"],
  ["test", "a Chinese font", font(":lang=zh-cn"), "fonts-noto-cjk", "google-noto-sans-cjk-fonts", "noto-fonts-cjk"],
  ["test", "an emoji font", font(":lang=und-zsye"), "fonts-noto-color-emoji", "google-noto-color-emoji-fonts", "noto-fonts-emoji"],
];

/** @type {Need[]} */
const NEEDS = TABLE.map(([purpose, what, present, apt, dnf, pacman]) => {
  return { purpose, what, present, "apt-get": apt, dnf, pacman };
});

/** @type {Record<Manager, (packages: string[]) => string[][]>} The arguments of each call. */
const MANAGERS = {
  "apt-get": (packages) => [["update"], ["install", "-y", "--no-install-recommends", ...packages]],
  dnf: (packages) => [["install", "-y", ...packages]],
  pacman: (packages) => [["-S", "--needed", "--noconfirm", ...packages]],
};

/** @param {Purpose[]} purposes */
export function requirePackages(purposes) {
  if (process.platform === "darwin" && !ask("xcode-select", "--print-path")) {
    giveUp("Apple's command line tools are not installed.", "xcode-select --install");
  }
  if (process.platform !== "linux") return;

  const missing = NEEDS.filter((need) => purposes.includes(need.purpose) && !need.present());
  if (missing.length === 0) return;
  const names = missing.map((need) => need.what).join(", ");
  const manager = /** @type {Manager[]} */ (Object.keys(MANAGERS)).find(hasProgram);
  const tool = manager ?? "apt-get";
  const packages = missing.flatMap((need) => need[tool].split(" "));
  const commands = MANAGERS[tool](packages).map((args) => [tool, ...args]);
  const sudo = process.getuid?.() === 0 ? [] : ["sudo"];
  const advice = commands.map((command) => [...sudo, ...command].join(" ")).join("\n  ");

  if (manager && sudo.every(hasProgram)) {
    announce(`Installing ${names}:\n  ${advice}`);
    // With nobody to type a password, sudo must fail rather than wait.
    const asRoot = sudo.length > 0 && !process.stdin.isTTY ? [...sudo, "-n"] : sudo;
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    // Only the last counts: one dead source fails a refresh, and the install may work all the same.
    if (commands.map((command) => run([...asRoot, ...command], { env })).at(-1) === 0) return;
  }

  const problem = `Cannot install ${names}.${manager ? "" : " The names below are Debian's; yours may differ."}`;
  // Coppice itself starts without these, and says what is then missing.
  if (purposes.includes("test") || missing.some((need) => need.purpose === "build")) giveUp(problem, advice);
  console.error(`warning: ${problem} Going on without. To install:\n\n  ${advice}\n`);
}
