"""`make bench`: the product at real scale, compared with a plain script and a lower bound."""
