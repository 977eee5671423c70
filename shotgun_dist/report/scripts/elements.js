// Building elements. A string among the children becomes a text node, so the corpus's text is never read as HTML.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const number = (count) => count.toLocaleString("en-US");
const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const spaced = (lemma) => lemma.replaceAll("_", " ");

// Paper cannot be unfolded, so all that is folded is printed open.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
