"""A model as one SQL statement: a second evaluator of its expression graph."""
