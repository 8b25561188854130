"""A linear-chain conditional random field. Emissions are (rows, steps, tags), and every row has at least one step."""

import torch
from torch import Tensor, nn

from notesieve.consumer.ner.networks.lstm import mirrored

_RULED_OUT = -1e4
_AGAINST_BIO = -5.0  # where the score of an I that doesn't follow its own type starts


class Crf(nn.Module):
    def __init__(self, tags: int) -> None:
        super().__init__()
        before, after = torch.arange(tags)[:, None], torch.arange(tags)
        breaks_bio = (after > 0) & (after % 2 == 0) & (before != after) & (before != after - 1)
        self.transitions = nn.Parameter(_AGAINST_BIO * breaks_bio)

    def log_marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The logarithm of each tag's probability at each step, over all taggings of the row."""
        emissions = emissions.float()
        from_left = _sweep(emissions, self.transitions)
        from_right = mirrored(_sweep(mirrored(emissions, mask), self.transitions.T), mask)
        return (from_left + from_right - emissions).log_softmax(dim=-1)

    def loss(self, emissions: Tensor, mask: Tensor, tags: Tensor) -> Tensor:
        """The summed negative log-likelihood. A step with a negative tag may take any."""
        emissions, known = emissions.float(), tags[..., None]
        other = (known >= 0) & (known != torch.arange(emissions.shape[-1], device=tags.device))
        free, held = _sweep(torch.cat([emissions, emissions + _RULED_OUT * other]), self.transitions).chunk(2)
        rows, last = torch.arange(len(mask), device=mask.device), mask.sum(dim=1) - 1
        return (free[rows, last].logsumexp(dim=-1) - held[rows, last].logsumexp(dim=-1)).sum()


def _sweep(emissions: Tensor, transitions: Tensor) -> Tensor:
    """The forward algorithm, by matrix products so that hundreds of tags stay cheap."""
    weights = transitions.float().exp()
    first, *rest = emissions.unbind(dim=1)
    scores = [first]
    with torch.autocast(emissions.device.type, enabled=False):
        for step in rest:
            top = scores[-1].amax(dim=-1, keepdim=True).detach()
            scores.append(((scores[-1] - top).exp() @ weights).log() + top + step)
    return torch.stack(scores, dim=1)
