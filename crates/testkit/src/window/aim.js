// Waits for an element to hold still, then keeps the next click from anything else that slides under it.
const [element] = arguments;
const place = () => JSON.stringify(element.getBoundingClientRect());
// A hidden window draws no frames.
const frame = () => new Promise((done) => [requestAnimationFrame(done), setTimeout(done, 300)]);

return (async () => {
  const before = place();
  await frame();
  await frame();
  if (place() !== before) return false;

  const listening = new AbortController();
  const aim = (window.aim = { missed: false, end: () => listening.abort() });
  const guard = (event) => {
    if (!event.isTrusted) return;
    const isPress = event.type.endsWith("down");
    aim.missed ||= !element.contains(event.target) && (isPress || element.isConnected);
    if (aim.missed) [event.stopImmediatePropagation(), event.preventDefault()];
    if (event.type === "click") aim.end();
  };
  for (const type of ["pointerdown", "click"]) addEventListener(type, guard, { capture: true, signal: listening.signal });
  return true;
})();
