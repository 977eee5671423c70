"""The annotator in the shapes that other tools expect: NLTK's `lesk`, a spaCy component, a filter in a pipe."""
