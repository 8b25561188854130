"""The fastest stock ways to run the same weights on a CPU, each made as its own manual says. They need `.[peers]`."""

import os
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.ner.model import NerModel

# Both makers' tools report their use unless they are stopped before they load.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

Inputs = dict[str, Ints]  # padded, under transformers' names
Read = Callable[[Inputs], Floats]  # gives (windows, longest, tags); each stream's thread calls it

_NAMES = ("input_ids", "attention_mask", "token_type_ids")


class Peer(ABC):
    variants: Sequence[str]  # the benchmark tries each

    def __init__(self, model: NerModel, folder: Path) -> None:
        self.model, self.folder = model, folder

    @abstractmethod
    def convert(self, sample: Sequence[Inputs]) -> None:
        """Leaves the model in the folder, in the peer's own format."""

    @abstractmethod
    def open(self, variant: str, streams: int) -> Read: ...

    def _network(self) -> Any:
        from transformers import AutoModelForTokenClassification

        return AutoModelForTokenClassification.from_pretrained(self.model.folder, dtype="float32", return_dict=False)

    def _exported(self, example: Inputs) -> Any:
        import torch

        tensors = tuple(torch.from_numpy(example[name]) for name in _NAMES)
        free = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
        return torch.export.export(self._network(), tensors, dynamic_shapes=[free] * len(_NAMES))


class OpenVino(Peer):
    """Static int8 from NNCF, with either kind of float between the products."""

    variants = ("bf16", "f32")

    def convert(self, sample: Sequence[Inputs]) -> None:
        import nncf
        import openvino

        floats = openvino.convert_model(self._exported(sample[-2]))
        integers = nncf.quantize(floats, nncf.Dataset(sample), model_type=nncf.ModelType.TRANSFORMER)
        openvino.save_model(integers, self.folder / "openvino.xml")

    def open(self, variant: str, streams: int) -> Read:
        import openvino

        settings = {"INFERENCE_PRECISION_HINT": variant, "NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": streams}
        compiled = openvino.Core().compile_model(self.folder / "openvino.xml", "CPU", settings)
        own = threading.local()

        def read(inputs: Inputs) -> Floats:
            if not hasattr(own, "request"):
                own.request = compiled.create_infer_request()
            own.request.start_async(inputs, share_inputs=True)  # only these calls are spread over the streams
            own.request.wait()
            return np.array(own.request.get_output_tensor(0).data)

        return read


class StockOnnxRuntime(Peer):
    """torch's export, the runtime's optimiser for BERT, and its dynamic int8."""

    variants = ("fused", "plain")

    def convert(self, sample: Sequence[Inputs]) -> None:
        import torch
        from onnx import TensorProto
        from onnxruntime.quantization import quantize_dynamic
        from onnxruntime.transformers.optimizer import optimize_model

        plain, fused = self.folder / "plain.onnx", self.folder / "fused.onnx"
        torch.onnx.export(self._exported(sample[-2]), f=plain, external_data=False)
        optimize_model(str(plain), "bert").save_model_to_file(str(fused))
        for path in (plain, fused):
            quantize_dynamic(path, path, per_channel=True, extra_options={"DefaultTensorType": TensorProto.FLOAT})

    def open(self, variant: str, streams: int) -> Read:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # This fusion is slower than the operators that it replaces.
        session = onnxruntime.InferenceSession(
            self.folder / f"{variant}.onnx",
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],
        )
        return lambda inputs: np.asarray(session.run(None, inputs)[0])


class CTranslate2(Peer):
    """Its int8 encoder. It has no head for tokens, so numpy applies ours."""

    variants = ("int8",)

    def convert(self, sample: Sequence[Inputs]) -> None:
        from ctranslate2.converters import TransformersConverter

        TransformersConverter(str(self.model.folder)).convert(str(self.folder / "ctranslate2"), quantization="int8")
        head = self._network().classifier
        np.savez(self.folder / "head.npz", weight=head.weight.detach().numpy().T, bias=head.bias.detach().numpy())

    def open(self, variant: str, streams: int) -> Read:
        from ctranslate2 import Encoder
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)
        encoder = Encoder(
            str(self.folder / "ctranslate2"), compute_type=variant, inter_threads=streams, intra_threads=1
        )
        head = dict(np.load(self.folder / "head.npz"))

        def read(inputs: Inputs) -> Floats:
            lengths = inputs["attention_mask"].sum(axis=1)
            ids, types = (
                [row[:length].tolist() for row, length in zip(inputs[name], lengths, strict=True)]
                for name in ("input_ids", "token_type_ids")
            )
            states = np.array(encoder.forward_batch(ids, token_type_ids=types).last_hidden_state)
            return np.asarray(states @ head["weight"] + head["bias"])

        return read


PEERS: dict[str, type[Peer]] = {
    "OpenVINO": OpenVino,
    "stock ONNX Runtime": StockOnnxRuntime,
    "CTranslate2": CTranslate2,
}
