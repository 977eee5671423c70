"""Trains IMS (Melacci, Globo and Rigutini 2018): a linear SVM per word type."""
