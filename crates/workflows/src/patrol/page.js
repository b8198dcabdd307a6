// @ts-check
// All that a patrol runs in a page. It runs in a world of its own, which the page's scripts cannot see.

/**
 * @typedef {{ text: string, role: string, tag: string }} Locator
 * @typedef {object} Order
 * @property {"read" | "count" | "controls" | "find" | "focus" | "type" | "scroll" | "mask" | "unmask"} verb
 * @property {string} [selector]
 * @property {Locator} [locator] Stands in for a selector that finds nothing.
 * @property {string} [text]
 * @property {string} [origin] Set for a credential: the only origin that may get it.
 * @property {string[]} [secrets]
 * @param {Order} order
 * @returns {object} With `wait` if it may work in a moment, and with `refuse` if it never will.
 */
function act({ verb, selector = "", locator, text = "", origin, secrets = [] }) {
  const CONTROLS = "a[href], button, input, select, textarea, summary, [role], [onclick], [contenteditable]";
  const FIELDS = "input, textarea, [contenteditable]";
  /** @type {(element: Element) => boolean} */
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
  /** @type {(selector: string) => HTMLElement[]} */
  const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)].filter(isShown));

  /** @type {(element: HTMLElement) => Locator} */
  const describe = (element) => {
    const field = element instanceof HTMLInputElement ? element : undefined;
    const caption = field && ["submit", "button"].includes(field.type) ? field.value : field?.labels?.[0]?.innerText;
    const name = element.ariaLabel || caption || (element.matches(FIELDS) ? field?.placeholder : element.innerText);
    const tag = element.localName;
    const role = element.role ?? field?.type ?? (tag === "a" ? "link" : tag);
    return { text: (name ?? "").replace(/\s+/g, " ").trim(), role, tag };
  };

  /** @type {(element: Element) => string} */
  const selectorOf = (element) => {
    const { id, localName, parentElement } = element;
    const named = ["data-testid", "name", "href"].flatMap((name) => {
      const value = element.getAttribute(name);
      return value ? [`${localName}[${name}="${value.replace(/["\\]/g, "\\$&").replace(/\n/g, "\\a ")}"]`] : [];
    });
    const own = [...(id ? [`#${CSS.escape(id)}`] : []), ...named];
    const unique = own.find((candidate) => document.querySelectorAll(candidate).length === 1);
    if (unique || !parentElement || localName === "body") return unique ?? localName;
    const place = [...parentElement.children].filter((it) => it.localName === localName).indexOf(element) + 1;
    return `${selectorOf(parentElement)} > ${localName}:nth-of-type(${place})`;
  };

  /** @type {(root: Document | ShadowRoot) => HTMLElement[]} */
  const everything = (root) =>
    /** @type {HTMLIFrameElement[]} */ ([...root.querySelectorAll("*")]).flatMap((element) => {
      const inner = element.shadowRoot ?? element.contentDocument;
      return [element, ...(inner ? everything(inner) : [])];
    });

  if (verb === "mask" || verb === "unmask") {
    const world = /** @type {{ masks?: Animation[] }} */ (globalThis);
    if (verb === "unmask" && !world.masks) return { wait: "The page changed while its picture was taken." };
    world.masks?.forEach((mask) => mask.cancel());
    /** @type {(element: HTMLElement) => boolean} */
    const shows = (element) => {
      const shown = "value" in element ? `${element.value} ${element.textContent}` : (element.textContent ?? "");
      /** @type {(secret: string) => boolean} */
      const isInnermost = (secret) => ![...element.children].some((it) => it.textContent?.includes(secret));
      return secrets.some((secret) => shown.includes(secret) && isInnermost(secret));
    };
    // An animation covers an element without a change to the page's markup.
    const cover = { filter: "brightness(0)", backgroundColor: "#000" };
    const covered = verb === "mask" ? everything(document).filter(shows) : undefined;
    world.masks = covered?.map((element) => element.animate(cover, { fill: "forwards" }));
    return {};
  }
  if (document.readyState === "loading") return { wait: "The page is still loading." };
  try {
    if (selector) document.querySelector(selector);
  } catch {
    return { refuse: `${selector} is not a valid CSS selector.` };
  }

  let found = all(selector || "body");
  if (verb === "count") return { text: String(found.length) };
  if (verb === "read") {
    const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    const text = found.map((element) => element.innerText).join("\n");
    return { text, found: found.length, url: location.href, status: visit?.responseStatus };
  }
  if (verb === "controls") {
    /** @type {(element: HTMLElement) => string} */
    const line = (element) => `${describe(element).role} "${describe(element).text}": ${selectorOf(element)}`;
    return { text: all(CONTROLS).slice(0, 150).map(line).join("\n") };
  }
  if (verb === "scroll" && !selector) return scrollBy(0, Number(text) || innerHeight), {};

  const isHealed = found.length === 0 && Boolean(locator?.text);
  if (isHealed && locator) {
    const wanted = /** @type {(keyof Locator)[]} */ (["text", "role", "tag"]).filter((key) => locator[key]);
    found = all("*")
      .filter((element) => (locator.tag ? element.localName === locator.tag : element.matches(CONTROLS)))
      .filter((element) => wanted.every((key) => describe(element)[key] === locator[key]));
    if (found.length > 1) return { wait: `Nothing matches ${selector}, and ${found.length} elements read "${locator.text}".` };
  }
  const [element] = found;
  if (!element) return { wait: `Nothing on the page matches ${selector}.` };
  if (found.length > 1) return { wait: `${found.length} elements match ${selector}, not one.` };
  if (element.matches(":disabled")) return { wait: `${selector} is disabled.` };
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const about = { locator: describe(element), healed: isHealed ? selectorOf(element) : undefined };

  if (verb === "find") {
    const { left, top, width, height } = element.getBoundingClientRect();
    const [x, y] = [left + width / 2, top + height / 2];
    if (!element.contains(document.elementFromPoint(x, y))) return { wait: `Something covers ${selector}.` };
    // A patrol follows one tab.
    element.closest("a[target], form[target]")?.removeAttribute("target");
    return { ...about, x, y };
  }
  if (verb === "type" && origin && location.origin !== origin) {
    return { refuse: `The credential is for ${origin}, and this page is on ${location.origin}.` };
  }
  if (verb === "type" && !origin && element.matches("[type=password], [autocomplete*=password]")) {
    return { refuse: `${selector} takes a password, which is typed only from a stored credential.` };
  }
  if (verb !== "scroll") element.focus();
  if (verb !== "type") return about;
  if (element instanceof HTMLSelectElement) {
    const option = [...element.options].find((it) => it.label === text || it.value === text);
    if (!option) return { wait: `${selector} has no such option.` };
    option.selected = true;
    for (const kind of ["input", "change"]) element.dispatchEvent(new Event(kind, { bubbles: true }));
    return about;
  }
  if (document.activeElement !== element || !element.matches(FIELDS)) return { refuse: `${selector} takes no text.` };
  // In the same turn as the check of the origin, so that no navigation can come between.
  document.execCommand("selectAll");
  return document.execCommand("insertText", false, text) ? about : { refuse: `${selector} takes no text.` };
}
