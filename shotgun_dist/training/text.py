"""Builds all that the text stage needs."""

from pathlib import Path

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.lexicon.cards import write_card
from shotgun_dist.stored import save_columns
from shotgun_dist.text.forms import Forms
from shotgun_dist.text.reader import FORMAT_VERSION, Reader
from shotgun_dist.training import corpora
from shotgun_dist.training.forms import FormTable
from shotgun_dist.training.offensive import offensive_senses
from shotgun_dist.training.semcor import read_semcor
from shotgun_dist.training.splits import hold_out, split_corpus
from shotgun_dist.training.tagger import train_tagger
from shotgun_dist.training.written import written_passages, written_sentences


def build_text_model(folder: Path, lexicon: Lexicon) -> None:
    """The documents that `train context` holds out are left out here too, since it calibrates on them."""
    semcor = read_semcor(lexicon)
    held_out = {document.id for document in split_corpus(semcor).held_out}
    semcor = [document for document in semcor if document.id not in held_out]
    table = FormTable(lexicon, semcor)
    table.save(folder)
    written = [document for read in (written_sentences, written_passages) for document in hold_out(read(lexicon))[0]]
    tagger = train_tagger(lexicon, semcor, written, corpora.masc(), Forms.load(folder))
    save_columns(folder / "tagger.arrow", {"weights": tagger})
    save_columns(folder / "offensive.arrow", {"sense": offensive_senses(lexicon)})
    write_card(folder, {"kind": "text", "format_version": FORMAT_VERSION}, lexicon)
    table.learn_join_rates(semcor, Reader.load(lexicon, folder))
    table.save(folder)
