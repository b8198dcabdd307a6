// The page as HTML, with what was typed and how far each part is scrolled.
const copy = document.documentElement.cloneNode(true);
const copies = copy.querySelectorAll("*");
document.documentElement.querySelectorAll("*").forEach((element, at) => {
  if (element.matches("input")) copies[at].setAttribute("value", element.value);
  if (element.checked) copies[at].setAttribute("checked", "");
  if (element.matches("textarea")) copies[at].textContent = element.value;
  if (element.scrollTop) copies[at].dataset.scrolled = element.scrollTop;
});
copy.querySelectorAll("script").forEach((script) => script.remove());
return `<!doctype html>${copy.outerHTML}`;
