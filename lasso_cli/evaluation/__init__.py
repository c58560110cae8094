"""How good a set of prices is: error scores and the assessors' ratio study."""
