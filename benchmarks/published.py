"""The figures that the two papers print."""

SETS = ("senseval2", "senseval3", "semeval2007", "semeval2013", "semeval2015")

# Butnaru and Ionescu (2019): tables 2, 5, 7, then 3, 4 and 6, which use the tasks' original data.
SHOTGUN_COLUMNS = ("task7", "semeval2013", "all", "senseval2", "senseval3", "semeval2015")
SHOTGUN = {
    "first-sense": (78.89, 63.00, 65.20, 60.10, 62.30, 66.30),
    "shotgun1-lesk": (79.15, 57.36, 59.09, 55.78, 57.89, 45.66),
    "shotgun1-embeddings": (79.68, 62.89, 62.74, 57.55, 59.82, 58.44),
    "shotgun2": (81.22, 63.05, 63.84, 58.24, 59.92, 61.30),
}
WITHOUT_ASSEMBLY = {"shotgun1-embeddings": 77.61, "shotgun2": 78.27}  # section IV-J, on task 7

# Melacci, Globo and Rigutini (2018): tables 1, 2 and 3, by context and whether all semantic features are on.
IMS_COLUMNS = (*SETS, "all", "NOUN", "ADJ", "VERB", "ADV", "not first")
IMS = {
    ("none", False): (70.2, 68.8, 62.2, 65.3, 69.3, 68.1, 70.0, 75.2, 56.0, 83.2, 9.4),
    ("none", True): (70.8, 69.7, 60.9, 65.0, 69.8, 68.4, 70.3, 76.3, 55.9, 83.2, 9.4),
    ("embeddings", False): (72.2, 69.9, 62.9, 66.2, 71.9, 69.6, 71.8, 76.1, 57.4, 83.5, 11.0),
    ("embeddings", True): (72.7, 70.1, 63.3, 66.1, 71.9, 69.8, 71.8, 76.5, 57.8, 83.2, 10.8),
    ("encoder", False): (73.8, 71.9, 63.3, 68.1, 72.7, 71.1, 73.1, 77.0, 60.5, 83.5, 13.3),
    ("encoder", True): (74.0, 71.8, 63.7, 67.9, 72.6, 71.2, 73.0, 77.4, 60.5, 83.5, 12.7),
}
IMS_AUGMENTED = {"nothing": (68.1, 68.4), "sli": (66.8, 68.6)}  # table 4: plain, and with all semantic features
