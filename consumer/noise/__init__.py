"""Removes noise, with features of the NER's probabilities and a decision tree that judges an entity by them."""
