// Runs in the window's page, after window/probes.js.
const find = (selector) => document.querySelector(selector);
const showTab = (name) => [...document.querySelectorAll(".header [role=tab]")].find((tab) => tab.textContent === name).click();

// From the click to the end of the first frame that has the cards.
async function open() {
  showTab("Chat");
  await pause(200);
  const started = performance.now();
  showTab("Thinking");
  do {
    await frame();
    await pause(0);
  } while (!find(".graph-card"));
  return performance.now() - started;
}

async function pan() {
  const point = (kind, at) =>
    find(".graph-view").dispatchEvent(new PointerEvent(kind, { clientX: at, clientY: at / 2, buttons: 1, bubbles: true }));
  point("pointerdown", 0);
  await frame();
  const time = await p95(async (index) => {
    const started = performance.now();
    point("pointermove", 80 * Math.sin((index * Math.PI) / 30));
    await frame();
    return performance.now() - started;
  });
  point("pointerup", 0);
  return time;
}

function start(sessions) {
  const message = (session) => JSON.stringify({ Core: { method: "send-message", params: { session, text: "Go", delivery: "queue" } } });
  return Promise.all(sessions.map((session) => window.__TAURI__.core.invoke("call", { message: message(session) })));
}
