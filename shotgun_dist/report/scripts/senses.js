// One word's senses, each of which unfolds to its sentences, and the commands that give more.

const job = document.getElementById("lemmas").dataset;

function shellWord(text) {
  return /^[\w%:.@/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function command(name, word, options = "") {
  const typed = shellWord(word.replace(/^[\s-]+/, ""));
  return element("code", "command", `shotgun-dist ${name} ${job.folder} ${typed}${options}`);
}

function wordPanel(word) {
  const byColumn = job.column && command("senses", word.lemma, ` --by ${job.column}`);
  return [
    element("h3", "", spaced(word.lemma), " ", element("span", "note", counted(word.uses, "use"))),
    ...word.senses.map((sense) => senseRow(word, sense)),
    byColumn && element("p", "note command-line", "To compare parts of the corpus: ", byColumn),
  ].filter(Boolean);
}

function senseRow(word, sense) {
  const share = sense.uses / word.uses;
  const bar = element("span", "bar");
  bar.style.width = `${100 * share}%`;
  const confidence = sense.confidence !== null && `mean confidence ${sense.confidence.toFixed(2)}`;
  const facts = [sense.pos, sense.synonyms, counted(sense.uses, "use"), confidence].filter(Boolean).join(" · ");
  const about = element("span", "note about", facts, " · ", element("code", "", sense.key));
  const summary = element(
    "summary", "",
    element("span", "share", percent(share), bar),
    element("span", "", element("span", "meaning", sense.meaning), about),
  );
  const row = element("details", "sense", summary, sentenceLists(word, sense));
  row.dataset.key = sense.key;
  return row;
}

function sentenceLists(word, sense) {
  const isDoubtful = ([, , , confidence]) => confidence !== null && confidence < Number(job.sure);
  const sure = sense.sentences.filter((sentence) => !isDoubtful(sentence));
  const more = command("concordance", word.lemma, ` --sense ${shellWord(sense.key)}${job.movedTo}`);
  return element(
    "div", "sentences",
    sentenceList("sure", sense.confidence === null ? "Sentences" : `Sure: confidence ${job.sure} or more`, sure),
    sentenceList("doubtful", `Doubtful: confidence below ${job.sure}`, sense.sentences.filter(isDoubtful)),
    element("p", "note command-line", sense.sentences.length ? "For more: " : "This page has no sentence with it. Run: ", more),
  );
}

function sentenceList(className, heading, sentences) {
  const items = sentences.map(([before, word, after, confidence, id]) => {
    const origin = [confidence?.toFixed(2), `document ${id}`].filter(Boolean).join(" · ");
    const quote = element("bdi", "sentence", before, element("mark", "", word), after);
    return element("li", "", quote, " ", element("span", "note", origin));
  });
  return items.length && element("div", className, element("h4", "", heading), element("ul", "", ...items));
}
