"""The ONNX graph in an agent file, which is checked before it is ever run."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import InputError
from lanewise.common.extras import import_extra

INPUT, OUTPUT = "features", "outputs"
LARGEST_TENSOR = 2**24  # numbers, for one observation
_RANDOM = "RandomNormal RandomNormalLike RandomUniform RandomUniformLike Bernoulli Multinomial"


class OnnxGraph:
    """From features (batch, inputs) to outputs (batch, outputs).

    It may hold only ONNX's standard operators, and none that loops, branches or draws random
    numbers. All its tensors lie within it, so it reads no file.
    """

    def __init__(self, content: bytes, inputs: int, outputs: int) -> None:
        self._outputs = outputs
        runtime = import_extra("onnxruntime", "onnx")
        _check(parse(content), inputs)
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self._session = runtime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no other base class
            raise InputError(f"its graph cannot be run: {error!s:.300}") from None
        for batch in (1, 2):
            self(np.zeros((batch, inputs), np.float32), must_be_finite=False)

    def __call__(self, features: NDArray[np.float32], must_be_finite: bool = True) -> Any:
        wanted = (len(features), self._outputs)
        if not len(features):
            return np.zeros(wanted, np.float32)
        try:
            [outputs] = self._session.run([OUTPUT], {INPUT: features})
        except Exception as error:
            raise InputError(f"the agent's graph cannot be run: {error!s:.300}") from None
        if getattr(outputs, "dtype", None) != np.float32 or outputs.shape != wanted:
            raise InputError(f"the agent's graph does not give float32 of shape {wanted}")
        if must_be_finite and not np.isfinite(outputs).all():
            raise InputError("the agent's graph gave a number that is not finite")
        return outputs


def parse(content: bytes) -> Any:
    """Unlike onnx's own `load`, this follows no reference to another file."""
    onnx = import_extra("onnx", "onnx")
    try:
        return onnx.ModelProto.FromString(content)
    except import_extra("google.protobuf.message", "onnx").DecodeError:
        raise InputError("its graph is damaged, or is no ONNX model") from None


def _check(model: Any, inputs: int) -> None:
    onnx, graph = import_extra("onnx", "onnx"), model.graph
    attributes = [each for node in graph.node for each in node.attribute]
    if model.functions or model.training_info or graph.sparse_initializer:
        raise InputError("its graph has functions, training steps or sparse tensors")
    for node in graph.node:
        has_more = any(
            each.HasField("g")
            or each.graphs
            or each.HasField("sparse_tensor")
            or each.sparse_tensors
            for each in node.attribute
        )
        if node.domain or has_more or node.op_type in _RANDOM.split():
            raise InputError(
                f"its graph has the operator {node.op_type!r:.60}, but may have only standard ones "
                "that do not loop, branch or draw random numbers"
            )
    tensors = [*graph.initializer, *(one for each in attributes for one in (each.t, *each.tensors))]
    if any(each.data_location != each.DEFAULT or each.external_data for each in tensors):
        raise InputError("its graph names another file")
    if ([each.name for each in graph.input], [each.name for each in graph.output]) != (
        [INPUT],
        [OUTPUT],
    ):
        raise InputError(f"its graph does not lead from {INPUT!r} to {OUTPUT!r}")

    del graph.value_info[:]  # what the file claims of its sizes
    graph.output[0].type.tensor_type.ClearField("shape")
    graph.input[0].CopyFrom(
        onnx.helper.make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, [1, inputs])
    )
    try:
        inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError) as error:
        raise InputError(f"its graph is damaged: {error!s:.300}") from None
    for value in (*inferred.value_info, *inferred.output):
        sizes = (max(each.dim_value, 1) for each in value.type.tensor_type.shape.dim)
        if math.prod(sizes) > LARGEST_TENSOR:
            raise InputError(f"its graph makes a tensor of over {LARGEST_TENSOR:,} numbers")
