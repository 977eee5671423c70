// The search box, its list of matches and the chosen word. Back and Reload bring all three back as they were.

const [search, matches, more, noMatch, panel] = ["search", "matches", "more", "no-match", "word"].map((id) =>
  document.getElementById(id),
);
const words = JSON.parse(document.getElementById("word-data").textContent).map((word) => ({
  ...word,
  name: normalised(word.lemma),
  forms: word.forms.map(normalised),
}));
const FIRST_SHOWN = matchMedia("(min-width: 52rem)").matches ? 30 : 9;
const MORE_SHOWN = 100;

function showMatches(chosenLemma, most = FIRST_SHOWN) {
  const { exact, all } = findWords(words, search.value);
  const chosen = all.find((word) => word.lemma === chosenLemma) ?? all[0];
  const shown = all.slice(0, Math.max(most, all.indexOf(chosen) + 1));
  matches.replaceChildren(...shown.map(wordButton));
  more.hidden = shown.length === all.length;
  more.textContent = `More of the ${number(all.length)}`;
  noMatch.hidden = exact.length > 0 || !normalised(search.value);
  noMatch.replaceChildren(
    all.length ? "Not the word you mean? " : "This page has no such word. ",
    "To look through the whole job, run: ",
    command("senses", search.value.trim()),
  );
  choose(chosen);
}

function wordButton(word) {
  const button = element("button", "", spaced(word.lemma), " ", element("span", "note", number(word.uses)));
  button.dataset.lemma = word.lemma;
  button.addEventListener("click", () => choose(word));
  return button;
}

function choose(word) {
  const buttons = [...matches.children];
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.lemma === word.lemma);
  makeTabStop(buttons, buttons.find((button) => button.dataset.lemma === word.lemma));
  if (panel.dataset.lemma !== (word?.lemma ?? "")) panel.replaceChildren(...(word ? wordPanel(word) : []));
  panel.dataset.lemma = word?.lemma ?? "";
  try {
    history.replaceState({ query: search.value, lemma: panel.dataset.lemma }, "");
  } catch {
    // Safari allows only so many changes a second, and the page works without.
  }
}

search.addEventListener("input", () => showMatches());
more.addEventListener("click", () => {
  const before = matches.children.length;
  showMatches(panel.dataset.lemma, before + MORE_SHOWN);
  matches.children[before].focus();
});
moveByArrows(matches, "button");
search.value = history.state?.query ?? "";
showMatches(history.state?.lemma);

// A browser may fill the box again after this script has run, and tells no one.
addEventListener("pageshow", () => setTimeout(() => showMatches(panel.dataset.lemma)));
