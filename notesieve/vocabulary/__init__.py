"""Building a site's vocabulary, and scoring concepts."""
