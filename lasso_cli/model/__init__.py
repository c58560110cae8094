"""A fitted model, and what it says about a house: price, interval, flags and effects."""
