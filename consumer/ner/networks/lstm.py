"""A bidirectional LSTM whose output for a row doesn't depend on the row's padding."""

import torch
from torch import Tensor, nn


class BiLstm(nn.Module):
    """Each direction is its own LSTM over padded rows, which is several times quicker on a CPU than packed rows."""

    def __init__(self, inputs: int, hidden: int, layers: int, dropout: float) -> None:
        super().__init__()
        widths = [inputs, *[2 * hidden] * (layers - 1)]
        self.rightwards = nn.ModuleList(nn.LSTM(width, hidden, batch_first=True) for width in widths)
        self.leftwards = nn.ModuleList(nn.LSTM(width, hidden, batch_first=True) for width in widths)
        self.dropout = nn.Dropout(dropout)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        """(rows, steps, inputs) to (rows, steps, 2 hidden)."""
        for rightwards, leftwards in zip(self.rightwards, self.leftwards, strict=True):
            values = self.dropout(values)
            values = torch.cat([rightwards(values)[0], mirrored(leftwards(mirrored(values, mask))[0], mask)], dim=-1)
        dropped: Tensor = self.dropout(values)
        return dropped


def mirrored(values: Tensor, mask: Tensor) -> Tensor:
    """Each row of (rows, steps, width) back to front, with its padding still at the end."""
    steps = torch.arange(mask.shape[1], device=mask.device)
    source = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - steps, steps)
    return values.take_along_dim(source[..., None], dim=1)
