import init from "./ui.js";

// The last theme applies before the settings arrive, so a dark window never flashes white.
document.documentElement.dataset.theme = JSON.parse(localStorage.getItem("theme")) ?? "system";
if (!("__TAURI__" in window)) Object.assign(window, { coppiceBrowser: await import("./browser.js") });
init();
// Or the first code on screen would wait for it.
setTimeout(() => document.fonts.load('1em "JetBrains Mono"'), 1000);
