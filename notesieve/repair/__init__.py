"""Repairs a bundle's tree from reviews, and says whether to promote the result."""
