// What a designer would wince at, as far as it can be measured. With `input.chinese`, English counts too.

const LEAST_CONTRAST = 4.5;
/** What a person, a model or a program wrote, and what depends on the machine. */
const FOREIGN = ".health, .callout, code, pre, kbd, .markdown, .inspector, .record, .terminal-screen";

function colour(text) {
  const [red, green, blue, alpha = 1] = text.match(/[\d.]+(?:e-\d+)?/g).map(Number);
  const scale = text.startsWith("color(") ? 1 : 255;
  return { channels: [red, green, blue].map((it) => it / scale), alpha };
}

const over = ({ channels, alpha }, below) => channels.map((it, at) => it * alpha + below[at] * (1 - alpha));

function ground(element) {
  if (!element) return [1, 1, 1];
  const own = colour(getComputedStyle(element).backgroundColor);
  return own.alpha === 1 ? own.channels : over(own, ground(element.parentElement));
}

/** As WCAG 2 defines it. */
function contrast(element) {
  const linear = (it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4);
  const luminance = (channels) => channels.reduce((sum, it, at) => sum + linear(it) * [0.2126, 0.7152, 0.0722][at], 0.05);
  const below = ground(element);
  const ratio = luminance(over(colour(getComputedStyle(element).color), below)) / luminance(below);
  return Math.max(ratio, 1 / ratio);
}

/** Whether it reaches past the side of something that cannot be scrolled sideways. */
function isCutOff(element) {
  const { left, right } = element.getBoundingClientRect();
  for (let around = element.parentElement; around; around = around.parentElement) {
    const { overflowX, position } = getComputedStyle(around);
    if (["auto", "scroll"].includes(overflowX) && !around.matches(".panel, .settings-page")) return false;
    const edges = around.getBoundingClientRect();
    if (overflowX !== "visible") return edges.width > 4 && (left < edges.left - 1 || right > edges.right + 1);
    if (position === "fixed") return left < 0 || right > innerWidth;
  }
  return false;
}

const flaws = new Set();
const note = (flaw, element, text) =>
  flaws.add(`${flaw}: ${text.slice(0, 60)} (${element.localName} in .${element.closest("[class]").classList[0]})`);
const isShown = (element) => element.getClientRects().length && getComputedStyle(element).visibility === "visible";
const page = document.querySelector("dialog") ?? document.body;

const texts = document.createTreeWalker(page, NodeFilter.SHOW_TEXT);
while (texts.nextNode()) {
  const [text, element] = [texts.currentNode.data.trim(), texts.currentNode.parentElement];
  if (!text || !isShown(element) || getComputedStyle(element).fontSize === "0px") continue;
  const ratio = element.closest(":disabled, svg") ? Infinity : contrast(element);
  if (ratio < LEAST_CONTRAST) note(`contrast ${ratio.toFixed(2)}`, element, text);
  const isEnglish = /\b[a-z]+ [a-z]+ [a-z]+\b/i.test(text) && !/\p{Script=Han}/u.test(text);
  if (input.chinese && isEnglish && !element.closest(FOREIGN)) note("English", element, text);
}

for (const control of [...page.querySelectorAll("button, input, textarea")].filter(isShown)) {
  const name = control.getAttribute("aria-label") || (control.closest("label") ?? control).textContent.trim();
  if (!name) note("no name", control, "");
  if (!control.closest(".graph") && isCutOff(control)) note("cut off", control, name);
}
return [...flaws];
