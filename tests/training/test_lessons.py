import numpy as np
import pytest

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.scoring.pieces import packaged_pieces
from shotgun_dist.training.context.lessons import make_lessons


@pytest.mark.parametrize(("counted", "expected"), [(True, 3.5), (False, 5.5)])
def test_the_prior_leaves_out_a_documents_own_senses_only_if_they_were_counted(counted, expected):
    key, lexicon = "bank%1:17:01::", load_lexicon()
    counts = np.zeros(len(lexicon.sense_entry), np.int64)
    counts[lexicon.find_senses([key])] = 5
    document = GoldDocument("d", [[GoldWord("bank", keys=(key,))]] * 2)
    lessons = make_lessons([document], counts, packaged_pieces(), all_readings=False, counted=counted)
    assert np.exp(lessons.prior[lessons.right]) == pytest.approx([expected] * 2)
