"""Named entity recognition: segments, tokens, windows, probabilities, spans."""
