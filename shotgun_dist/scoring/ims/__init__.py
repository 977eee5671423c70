"""It Makes Sense (Zhong and Ng 2010) with the semantic features of Melacci, Globo and Rigutini (2018)."""
