"""Training, fitting, evaluation and review all judge predictions, and measure their doubt, with these."""
