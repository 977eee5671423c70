"""Evidence for single senses, and relatedness between pairs of them."""
