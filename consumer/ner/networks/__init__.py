"""The torch networks that transformers has no class for: bi-LSTM heads, concatenated encoders and the bi-LSTM-CRF."""
