import init from "./ui.js";

// The last theme applies before the settings arrive, so a dark window never flashes white.
document.documentElement.dataset.theme = JSON.parse(localStorage.getItem("theme")) ?? "system";
if (!("__TAURI__" in window)) Object.assign(window, { coppiceBrowser: await import("./browser.js") });
init();
// The page is idle while the wasm is compiled. Text that comes before its font is laid out twice,
// the first time after a search of the system's fonts.
for (const family of ["Inter", "JetBrains Mono"]) document.fonts.load(`1em "${family}"`);
