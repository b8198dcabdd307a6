// Runs in the page of Coppice and of DSH alike. Times are in milliseconds.
const frame = () => new Promise(requestAnimationFrame);
const pause = (time) => new Promise((done) => setTimeout(done, time));
const box = () => document.querySelector("textarea:enabled");

// Resolves at the end of the first frame in which it holds.
async function drawn(holds) {
  do await frame();
  while (!holds());
  await pause(0);
}

// Since 1970. Coppice marks the moment itself, since its driver may attach only later.
async function usable() {
  const mark = () => performance.getEntriesByName("ready")[0];
  const isCoppice = "__TAURI__" in window;
  await drawn(isCoppice ? mark : box);
  if (!box()) throw new Error("there is no composer");
  return performance.timeOrigin + (isCoppice ? mark().startTime : performance.now());
}

// With `pointed`, the pointer reaches the row a moment before the click, as a hand's does.
async function openSession(lastWords, pointed) {
  const row = () => document.querySelector(".entry.session .entry-main, [role=treeitem][aria-selected=false]");
  await drawn(row);
  if (pointed) {
    for (const type of ["pointerover", "mouseover"]) row().dispatchEvent(new PointerEvent(type, { bubbles: true }));
    for (const type of ["pointerenter", "mouseenter"]) row().dispatchEvent(new PointerEvent(type));
    await pause(150);
  }
  const started = performance.now();
  row().click();
  await drawn(() => document.body.textContent.includes(lastWords));
  return performance.now() - started;
}

function fill(text) {
  // React notices a new value only when it is set past its own setter.
  Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(box(), text);
  box().dispatchEvent(new InputEvent("input", { bubbles: true }));
}

async function send(text) {
  fill(text);
  const button = () => document.querySelector("[aria-label=Send]:enabled, [aria-label='Send message']:enabled");
  await drawn(button);
  button().click();
}

// Over four seconds.
async function p95(sample) {
  const [times, end] = [[], performance.now() + 4000];
  while (performance.now() < end) times.push(await sample(times.length));
  return times.sort((a, b) => a - b)[Math.floor(times.length * 0.95)];
}

// From when a key is due, so that waiting for a busy page counts.
function type() {
  return p95(async (index) => {
    const due = performance.now() + 30;
    await pause(30);
    fill("x".repeat(1 + (index % 60)));
    await drawn(() => true);
    return performance.now() - due;
  });
}

function scrollChat() {
  const chat = document.querySelector(".transcript-scroll");
  return p95(async (index) => {
    const started = performance.now();
    chat.dispatchEvent(new WheelEvent("wheel", { bubbles: true }));
    chat.scrollTop += index % 40 < 21 ? -60 : 60;
    await frame();
    return performance.now() - started;
  });
}
