"""A torch module of any kind, and its ONNX graph for the agent file."""

import contextlib
import copy
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import Space
from torch import Tensor, nn

from lanewise.common.checks import InputError
from lanewise.common.extras import import_extra
from lanewise.observers.shapes import boxes_of, structured
from lanewise.policies.onnx_graph import INPUT, OUTPUT, OnnxGraph, parse

OPSET = 18  # the oldest that torch writes
TOLERANCE = 1e-3  # between torch and the graph, as a share of the largest output


class OnnxModule(nn.Module):
    """Hands flat features (..., size) to a module as a batch of observations of `space`."""

    def __init__(self, module: nn.Module, space: Space[Any], name: str) -> None:
        super().__init__()
        self.module, self._space, self._name = module, space, name
        self._model: Any = None

    def forward(self, features: Tensor) -> Tensor:
        if features.ndim > 2:
            return self.forward(features.flatten(0, -2)).reshape(*features.shape[:-1], -1)
        outputs: Tensor = self.module(structured(self._space, features))
        return outputs

    @torch.no_grad()
    def width(self) -> int:
        """The number of its outputs."""
        features = self._examples(3)
        outputs = self._frozen()(features)
        if not (
            isinstance(outputs, Tensor) and outputs.ndim == 2 and len(outputs) == len(features)
        ):
            found = tuple(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__
            raise InputError(f"{self._name} must return a tensor (batch, n), not {found}")
        return outputs.shape[1]

    @torch.no_grad()
    def graph(self) -> bytes:
        """With the present weights. Tracing takes seconds, so it is done once."""
        onnx, frozen = import_extra("onnx", "onnx"), self._frozen()
        self._model = self._model or self._traced(frozen)
        state = dict(frozen.named_buffers()) | frozen.state_dict()
        for tensor in self._model.graph.initializer:
            if tensor.name in state:
                tensor.CopyFrom(
                    onnx.numpy_helper.from_array(state[tensor.name].numpy(), tensor.name)
                )
        content: bytes = self._model.SerializeToString()
        features = self._examples(5)
        wanted = frozen(features).numpy()
        try:
            found = OnnxGraph(content, features.shape[1], wanted.shape[1])(features.numpy())
        except InputError as error:
            raise InputError(f"{self._name} cannot be saved: {error}") from None
        if np.abs(found - wanted).max() > TOLERANCE * max(np.abs(wanted).max(), 1):
            raise InputError(
                f"{self._name} cannot be saved: its graph gives other outputs than it does itself. "
                "It must keep no state between calls, and draw no random numbers in eval mode"
            )
        return content

    def adopt(self, content: bytes) -> None:
        """Take the weights from a graph of the same module."""
        onnx, state = import_extra("onnx", "onnx"), self.state_dict()
        tensors = {each.name: each for each in parse(content).graph.initializer}
        own = {each.name: each.dims for each in parse(self.graph()).graph.initializer}
        if own != {name: each.dims for name, each in tensors.items()}:
            raise InputError(f"its network's encoder has other weights than {self._name}")
        for name in tensors.keys() & state.keys():
            state[name].copy_(torch.tensor(onnx.numpy_helper.to_array(tensors[name])))

    def _frozen(self) -> "OnnxModule":
        return OnnxModule(copy.deepcopy(self.module).cpu(), self._space, self._name).eval()

    def _examples(self, count: int) -> Tensor:
        """Random features within the space's bounds, and within ±10 of its middle."""
        boxes = [box for _, box in boxes_of(self._space)]
        low, high = (
            np.concatenate(
                [np.nan_to_num(getattr(box, end), posinf=10, neginf=-10).ravel() for box in boxes]
            )
            for end in ("low", "high")
        )
        drawn = np.random.default_rng(0).uniform(low, np.maximum(high, low), (count, len(low)))
        return torch.tensor(drawn, dtype=torch.float32)

    def _traced(self, frozen: nn.Module) -> Any:
        import_extra("onnxscript", "onnx")
        try:
            with _quietly():
                program = torch.onnx.export(
                    frozen,
                    (self._examples(3),),
                    input_names=[INPUT],
                    output_names=[OUTPUT],
                    dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
                    opset_version=OPSET,
                    optimize=False,  # which would fold the weights into one another
                    verbose=False,
                )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise InputError(f"{self._name} cannot be turned into ONNX: {cause:.300}") from error
        assert program is not None
        model = program.model_proto
        graph: Any = model.graph
        del graph.value_info[:]
        for each in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
            del each.metadata_props[:]  # the user's source lines and paths
        return model


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own deprecations, and of libraries that nobody has asked for."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
