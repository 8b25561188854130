import pytest
import torch
import transformers

from tests.support.models import tiny_tagger


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture
def encoder(tokenizers, tmp_path):
    def make(kind="wordpiece", **config):
        family = transformers.BertConfig if kind == "wordpiece" else transformers.RobertaConfig
        folder = tmp_path / f"encoder-{kind}-{len(config)}"
        return str(tiny_tagger(folder, tokenizers[kind], family, ["O"], initializer_range=0.02, **config))

    return make
