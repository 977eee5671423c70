// Which words match what was typed.

// For regular forms that the corpus itself does not have.
const ENDINGS = [
  [/s$/, ""], [/es$/, ""], [/ie[sd]$/, "y"],
  [/(ed|ing|er|est)$/, ""], [/(ed|ing|er|est)$/, "e"], [/(.)\1(ed|ing|er|est)$/, "$1"],
];

const normalised = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("’", "'").replace(/[\s_-]+/g, " ").trim();

// `exact` are the words of which the query is a form. `all` adds the multiwords that hold them, and the words
// with a part that begins with the query.
function findWords(words, typed) {
  const query = normalised(typed);
  if (!query) return { exact: [], all: words };
  const stems = ENDINGS.map(([ending, instead]) => query.replace(ending, instead)).filter((stem) => stem.length > 2);
  let exact = [
    ...words.filter((word) => word.name === query),
    ...words.filter((word) => word.forms.includes(query)),
  ];
  if (!exact.length) exact = words.filter((word) => stems.includes(word.name));
  const names = exact.length ? exact.map((word) => word.name) : stems;
  const parts = [` ${query}`, ...names.map((name) => ` ${name} `)];
  const partial = words.filter((word) => parts.some((part) => ` ${word.name} `.includes(part)));
  return { exact, all: [...new Set([...exact, ...partial])] };
}
