"""Fine-tuning of NER models."""
