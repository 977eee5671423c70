// Makes a row of many things one tab stop, within which the arrow keys, Home and End move.

function moveByArrows(container, selector) {
  const items = () => [...container.querySelectorAll(selector)];
  container.addEventListener("focusin", (event) => makeTabStop(items(), event.target));
  container.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const all = items();
    const at = all.indexOf(event.target);
    const steps = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1 };
    const next = all[{ ...steps, Home: 0, End: all.length - 1 }[event.key]];
    if (next) {
      next.focus();
      event.preventDefault();
    }
  });
  makeTabStop(items(), items()[0]);
}

function makeTabStop(items, stop) {
  for (const item of items) item.tabIndex = item === stop ? 0 : -1;
}
