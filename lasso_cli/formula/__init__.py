"""Expressions: their tree, the parser of the term language, and the numpy evaluator."""
