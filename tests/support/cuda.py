"""Stand-ins for CUDA's attention kernels and graphs on a CPU, which punish the mistakes that the real ones punish."""

import inspect
from contextlib import contextmanager, nullcontext
from itertools import pairwise

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


@contextmanager
def attention_kernels():
    """Registers them under the real operators, so that torch checks each call against the real signature."""

    def flash(query, key, value, bounds, key_bounds, longest, longest_key, dropout, causal, debug):
        assert not (dropout or causal or debug) and torch.equal(bounds, key_bounds) and longest == longest_key
        return _attended(query, key, value, bounds, longest), *torch.zeros(4)

    def efficient(query, key, value, bias, bounds, key_bounds, longest, longest_key, dropout, mask_type):
        assert len(query) == 1 and bias is None and not (dropout or mask_type) and torch.equal(bounds, key_bounds)
        return _attended(query[0], key[0], value[0], bounds, longest)[None], *torch.zeros(3), longest, longest_key

    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("_flash_attention_forward", flash, "CPU")
        library.impl("_efficient_attention_forward", efficient, "CPU")
        yield


def _attended(query, key, value, bounds, longest):
    """A position that no window covers, or that lies past `longest` in its window, is never written."""
    assert query.dtype == torch.float16 and query.stride(-1) == 1 and query.shape[-1] % 8 == 0
    assert bounds.dtype == torch.int32 and bounds.is_contiguous() and (bounds.diff() >= 0).all()
    assert bounds[-1] <= len(query)
    output = torch.full(query.shape, torch.nan, dtype=query.dtype)
    for start, stop in pairwise(bounds.unique().tolist()):
        window = [part[start:stop].transpose(0, 1).float() for part in (query, key, value)]
        attended = torch.nn.functional.scaled_dot_product_attention(*window).transpose(0, 1)
        output[start:stop][:longest] = attended[:longest]
    return output


class Graph(TorchDispatchMode):
    """Replays the recorded operators on the recorded tensors, and spoils the logits of the other graphs in its pool."""

    def __init__(self):
        super().__init__()
        self.steps, self.pool = [], [self]

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        if operator is torch.ops.aten._local_scalar_dense.default:
            raise RuntimeError("operation not permitted when stream is capturing")
        result = operator(*arguments, **options or {})
        if not operator.is_view:
            self.steps.append((operator, arguments, options or {}, tree_leaves(result)[0]))
        return result

    def replay(self):
        for graph in self.pool:
            graph.steps[-1][-1].fill_(torch.nan)
        for operator, arguments, options, result in self.steps:
            result.copy_(tree_leaves(operator(*arguments, **options))[0])


def simulate_graphs(monkeypatch):
    signature = inspect.signature(torch.cuda.graph)

    def capture(graph, **options):
        signature.bind(graph, **options)
        graph.pool = options["pool"]
        graph.pool.append(graph)
        return graph

    stand_ins = {"CUDAGraph": Graph, "graph": capture, "graph_pool_handle": list, "Stream": object}
    stand_ins |= {"device": nullcontext, "stream": nullcontext, "synchronize": lambda: None}
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
