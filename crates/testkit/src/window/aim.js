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
  const { promise: outcome, resolve } = Promise.withResolvers();
  let missed = false;
  const guard = (event) => {
    if (!event.isTrusted) return;
    missed ||= !element.contains(event.target);
    if (missed) [event.stopImmediatePropagation(), event.preventDefault()];
    if (event.type === "click") [listening.abort(), resolve(!missed)];
  };
  // No click comes if the element was replaced, disabled or inert under the pointer.
  const giveUp = () => [listening.abort(), resolve(false)];
  window.aim = { outcome: () => (setTimeout(giveUp, 1000), outcome) };
  for (const type of ["pointerdown", "click"]) addEventListener(type, guard, { capture: true, signal: listening.signal });
  return true;
})();
