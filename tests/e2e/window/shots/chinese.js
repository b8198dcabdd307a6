// Puts the catalogues' Chinese in place of the English on the page, until `backToEnglish()`.
// A real change of language mounts the page again, which would close what a test has opened.

/** Each message with all its wordings. The default one comes last. */
function messages(source) {
  const wordings = (text) => {
    const choice = text.match(/\{ *\$[\w-]+ *->((?:[^{}]|\{[^{}]*\})*)\}/);
    if (!choice) return [text.trim().replace(/\n +/g, "\n")];
    const variants = choice[1].split(/\n *\*?\[\w+\] */).slice(1);
    return variants.flatMap((variant) => wordings(text.replace(choice[0], () => variant.trim())));
  };
  return new Map([...source.matchAll(/^([\w-]+) =(.*(?:\n[ }].*)*)/gm)].map(([, key, text]) => [key, wordings(text)]));
}

const VALUE = /\{ *\$?([\w-]+) *\}/g;
const chinese = messages(input.chinese);
const pairs = [...messages(input.english)].flatMap(([key, wordings]) => {
  const others = chinese.get(key) ?? wordings;
  return wordings.map((wording, at) => [wording, others.length === wordings.length ? others[at] : others.at(-1)]);
});
const lines = input.core.split("\n").filter(Boolean);
for (let at = 0; at < lines.length; at += 2) {
  let count = 0;
  pairs.push([lines[at].replaceAll("{}", () => `{${count++}}`), lines[at + 1]]);
}

const phrases = pairs
  .map(([english, translation]) => {
    const pieces = english.split(VALUE);
    return { parts: pieces.filter((_, at) => at % 2 === 0), names: pieces.filter((_, at) => at % 2), translation };
  })
  .filter(({ parts }) => /[a-z]/i.test(parts.join("")))
  .sort((a, b) => b.parts.join("").length - a.parts.join("").length);

function translate(text) {
  if (text.includes(" · ")) return text.split(" · ").map(translate).join(" · ");
  for (const { parts, names, translation } of phrases) {
    if (!text.startsWith(parts[0]) || !text.endsWith(parts.at(-1))) continue;
    // Only a number tells `{ $count }d` from any word that ends so.
    const value = parts.join("").length < 5 ? "([\\d.,]+)" : "(.+?)";
    const found = text.match(`^${parts.map((part) => part.replace(/[^\w\s]/g, "\\$&")).join(value)}$`);
    if (found) return translation.replace(VALUE, (_, name) => translate(found.slice(1)[names.indexOf(name)] ?? "1"));
  }
  return text.includes("\n") ? text.split("\n").map(translate).join("\n") : text;
}

const undo = [];
function swap(object, field, text) {
  const before = object[field];
  object[field] = text;
  undo.push(() => object[field] === text && (object[field] = before));
}

const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
while (texts.nextNode()) {
  const node = texts.currentNode;
  if (!node.parentElement.closest("code, textarea, .markdown, .bubble")) swap(node, "data", translate(node.data));
}
for (const field of document.querySelectorAll("[placeholder]")) swap(field, "placeholder", translate(field.placeholder));
swap(document.documentElement, "lang", "zh-CN");
window.backToEnglish = () => undo.forEach((it) => it());
