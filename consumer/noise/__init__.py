"""Noise removal: features of the NER's probabilities, and the decision tree that judges an entity by them."""
