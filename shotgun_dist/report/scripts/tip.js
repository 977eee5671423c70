// Shows a passage's word's sense beside it. The word that was last pointed at, tapped or focused has the tip.

const passages = document.getElementById("passages");
const tip = document.getElementById("tip");
const GAP = 6;

function showTip(word, pointer) {
  passages.querySelector("[aria-describedby]")?.removeAttribute("aria-describedby");
  tip.hidden = !word;
  if (!word) return;
  word.setAttribute("aria-describedby", tip.id);
  tip.replaceChildren(word.dataset.meaning, element("small", "", word.dataset.sense));
  // A multiword can run over two lines.
  const lines = [...word.getClientRects()];
  const line = lines.find((box) => pointer && box.top <= pointer.clientY && pointer.clientY <= box.bottom) ?? lines[0];
  const frame = passages.getBoundingClientRect();
  const left = (line.left + line.right - tip.offsetWidth) / 2 - frame.left;
  const above = line.top - GAP - tip.offsetHeight;
  tip.style.left = `${Math.max(0, Math.min(left, passages.clientWidth - tip.offsetWidth))}px`;
  tip.style.top = `${(above >= 0 ? above : line.bottom + GAP) - frame.top}px`;
}

const asWord = (target) => target?.closest?.(".word");
const placeAgain = () => showTip(passages.querySelector("[aria-describedby]"));

passages.addEventListener("pointermove", (event) => asWord(event.target) && showTip(event.target, event));
passages.addEventListener("pointerout", (event) => {
  if (event.pointerType !== "touch" && asWord(event.target)) showTip(asWord(document.activeElement));
});
passages.addEventListener("focusin", (event) => showTip(asWord(event.target)));
passages.addEventListener("focusout", () => showTip(null));
addEventListener("click", (event) => showTip(asWord(event.target), event));
addEventListener("keydown", (event) => event.key === "Escape" && showTip(null));
addEventListener("scroll", placeAgain);
addEventListener("resize", placeAgain);
for (const passage of passages.querySelectorAll(".passage")) moveByArrows(passage, ".word");
