// The body of a WebDriver script: the visible elements that match a Target, in document order.
const [name, selector, within] = arguments;
const NAMED = "button, a[href], input, textarea, select, summary, [role], [aria-label], [aria-labelledby]";

const nameOf = (element) => {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const text =
    ids.map((id) => document.getElementById(id)?.textContent).join(" ") ||
    element.getAttribute("aria-label") ||
    element.labels?.[0]?.innerText ||
    element.innerText ||
    element.title;
  return text?.replace(/\s+/g, " ").trim();
};
// A transparent control counts, as many appear only under the pointer.
const isVisible = (element) =>
  element.getClientRects().length > 0 && getComputedStyle(element).visibility === "visible";

const scope = (name !== null && [...document.querySelectorAll("dialog:modal")].at(-1)) || document;
const matches = [...scope.querySelectorAll(selector ?? NAMED)].filter(
  (element) =>
    (within === null || element.closest(within)) && isVisible(element) && (name === null || nameOf(element) === name),
);
// A dialog or a row may bear the name of its own button, and the button is what is meant.
return name === null ? matches : matches.filter((outer) => !matches.some((it) => it !== outer && outer.contains(it)));
