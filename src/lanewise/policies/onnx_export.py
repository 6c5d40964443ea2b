"""An agent's network as an ONNX model. It follows `NetworkPolicy` step by step."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from lanewise.common.checks import InputError
from lanewise.common.extras import import_extra
from lanewise.common.version import VERSION
from lanewise.fileio.files import PathLike, replacing
from lanewise.fileio.outputs import claim_file
from lanewise.observers.graph import EDGE_SIZE, EGO_SIZE, NODE_SIZE, node_count
from lanewise.policies.agent_file import AgentFile
from lanewise.policies.architecture import ABSENT, ENCODER, FEATURE_CLIP, GRAPH_GAIN
from lanewise.policies.onnx_graph import INPUT, OUTPUT, parse
from lanewise.policies.policy import tail_masses

OPSET, IR_VERSION = 17, 8  # old enough for the last runtimes of Python 3.7 and 3.9
_MARK = b"\x12\x08lanewise"  # the model's `producer_name`, as protobuf writes it

Value = str  # a tensor's name in the graph


def export_onnx(agent: PathLike, path: PathLike, *, cvar: float = 1.0) -> None:
    """Write a model from a batch of features to their actions, with all scaling inside.

    An earlier export at `path` is replaced, and any other file there raises a `ValueError`.
    """
    onnx = import_extra("onnx", "onnx")
    file = AgentFile.read(agent)
    file.policy(cvar)  # which checks cvar
    network, driving = file.description.network, file.description.driving
    if network.graph_width and not driving:
        raise InputError("a graph agent can be exported only if it was trained on a scenario")
    claim_file(Path(path), "a model that lanewise exported", _MARK)
    size = len(driving.feature_names) if driving else network.features
    graph = _Graph(onnx, file, cvar, size)
    encoder = graph.encoder
    model = onnx.helper.make_model(
        graph.build(),
        opset_imports=encoder.opset_import if encoder else [onnx.helper.make_opsetid("", OPSET)],
        ir_version=encoder.ir_version if encoder else IR_VERSION,
        producer_name="lanewise",
        producer_version=VERSION,
    )
    described = {
        "format": 1,
        **(driving.model_dump(mode="json", exclude={"layout"}) if driving else {}),
    }
    onnx.helper.set_model_props(model, {key: json.dumps(each) for key, each in described.items()})
    onnx.checker.check_model(model, full_check=True)
    with replacing(Path(path)) as temporary:
        temporary.write_bytes(model.SerializeToString())


class _Graph:
    def __init__(self, onnx: Any, file: AgentFile, cvar: float, size: int) -> None:
        self._onnx, self._cvar, self._size = onnx, cvar, size
        self._network, self._weights = file.description.network, file.weights
        self._layers = self._network.layers
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self.encoder = parse(self._weights[ENCODER].tobytes()) if self._network.encoder else None

    def build(self) -> Any:
        network, op = self._network, self._op
        inputs, outputs = [self._declared("features", self._size)], []
        values = self._encoded()
        if network.graph_width:
            values = self._pass_messages(values)
        for layer in self._layers[:-2]:
            values = op("Relu", self._linear(layer, values))
        if network.memory_size:
            inputs.append(self._declared("memory", network.memory_size))
            memory = self._remember(values, network.memory_size)
            outputs.append(self._output("next_memory", memory, network.memory_size))
            values = op("Add", values, self._linear("memory.output", memory))
        scores = self._returns(values) if network.is_distributional else self._finish(values)
        outputs = [
            *self._actions(op("Tanh", scores) if network.head == "tanh" else scores),
            *outputs,
        ]
        return self._onnx.helper.make_graph(self._nodes, "agent", inputs, outputs, self._constants)

    def _encoded(self) -> Value:
        op, weights = self._op, self._weights
        if not self.encoder:
            values = self._columns("features", 0, self._network.features)
            values = op("Div", op("Sub", values, weights["mean"]), weights["scale"])
            return op("Clip", values, -FEATURE_CLIP, FEATURE_CLIP)
        graph = self._onnx.compose.add_prefix_graph(self.encoder.graph, "encoder.")
        self._nodes.append(self._onnx.helper.make_node("Identity", [INPUT], [f"encoder.{INPUT}"]))
        self._nodes += graph.node
        self._constants += graph.initializer
        return f"encoder.{OUTPUT}"

    def _actions(self, outputs: Value) -> list[Any]:
        """The output "actions", or one such as "actions.lane" for each part, and the scores."""
        space, op = self._network.action_space, self._op
        scores = self._columns(outputs, 0, space.choices) if space.is_mixed else outputs
        chosen = op("ArgMax", scores, axis=1, keepdims=0) if space.choices else ""
        results, stride, start = [], space.choices, 0
        for part in space.members:
            name = f"actions.{part.key}" if space.container else "actions"
            if part.size:
                low, high = (
                    np.array(each[start:][: part.size]) for each in (space.low, space.high)
                )
                box = self._columns(
                    outputs, space.choices + start, space.choices + start + part.size
                )
                box = op("Add", op("Mul", box, (high - low) / 2), (low + high) / 2)
                results.append(self._output(name, op("Min", op("Max", box, low), high), part.size))
                start += part.size
            else:
                stride //= part.choices
                own = (
                    op("Mod", op("Div", chosen, stride), part.choices)
                    if space.container
                    else chosen
                )
                results.append(self._output(name, op("Add", own, part.first)))
        return results + ([self._output("scores", scores, space.choices)] if space.choices else [])

    def _pass_messages(self, ego: Value) -> Value:
        op, linear, count = self._op, self._linear, node_count(self._size) or 0
        middle = EGO_SIZE + count * NODE_SIZE
        nodes = op("Reshape", self._columns("features", EGO_SIZE, middle), [0, count, NODE_SIZE])
        edges = self._columns("features", middle, self._size)
        edges = op("Reshape", edges, [0, count, count, EDGE_SIZE])
        absent = op("Mul", op("Sub", self._columns(edges, 0, 1), 1.0), ABSENT)
        edges = op("Mul", self._columns(edges, 1, EDGE_SIZE), GRAPH_GAIN)
        own = op("Unsqueeze", linear("graph.ego", ego), [1])
        states = op("Relu", op("Add", linear("graph.node", op("Mul", nodes, GRAPH_GAIN)), own))
        for number in range(self._network.graph_rounds or 0):
            name = f"graph.rounds.{number}"
            sent = op("Unsqueeze", linear(f"{name}.sender", states), [1])
            messages = op("Add", op("Add", linear(f"{name}.edge", edges), sent), absent)
            received = op("Relu", op("ReduceMax", messages, axes=[2], keepdims=0))
            states = op("Relu", linear(f"{name}.update", op("Concat", states, received, axis=-1)))
        return op("Concat", ego, op("Gather", states, 0, axis=1), axis=-1)

    def _remember(self, values: Value, size: int) -> Value:
        op = self._op

        def gates(source: Value, suffix: str) -> list[Value]:
            weight, bias = (self._weights[f"memory.cell.{n}_{suffix}"] for n in ("weight", "bias"))
            joined = op("Add", op("MatMul", source, weight.T), bias)
            return [self._columns(joined, k * size, (k + 1) * size) for k in range(3)]

        seen, recalled = gates(values, "ih"), gates("memory", "hh")
        reset, keep = (op("Sigmoid", op("Add", seen[k], recalled[k])) for k in (0, 1))
        new = op("Tanh", op("Add", seen[2], op("Mul", reset, recalled[2])))
        return op("Add", new, op("Mul", keep, op("Sub", "memory", new)))

    def _returns(self, embedding: Value) -> Value:
        network, op = self._network, self._op
        count = network.quantiles or 1
        masses: Any = np.full((1, count), 1 / count)
        if network.head == "quantiles":
            returns = op("Reshape", self._finish(embedding), [0, count, network.action_space.size])
            masses = tail_masses(count, self._cvar)
        else:
            if network.head == "fractions":
                masses = op("Softmax", self._linear("fractions", embedding))
            middles = op("Sub", op("CumSum", masses, 1), op("Mul", masses, 0.5))
            fractions = op("Unsqueeze", op("Mul", middles, float(self._cvar)), [2])
            waves = op("Cos", op("Mul", fractions, np.pi * np.arange(network.cosines or 0)))
            gates = op("Relu", self._linear("cosines", waves))
            returns = self._finish(op("Mul", op("Unsqueeze", embedding, [1]), gates))
        return op("ReduceSum", op("Mul", op("Unsqueeze", masses, [2]), returns), [1], keepdims=0)

    def _finish(self, embedding: Value) -> Value:
        if not self._layers:
            return embedding
        hidden = self._op("Relu", self._linear(self._layers[-2], embedding))
        return self._linear(self._layers[-1], hidden)

    def _linear(self, name: str, values: Value) -> Value:
        product = self._op("MatMul", values, self._weights[f"{name}.weight"].T)
        return self._op("Add", product, self._weights[f"{name}.bias"])

    def _columns(self, values: Value, start: int, end: int) -> Value:
        return self._op("Slice", values, [start], [end], [-1])

    def _op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        """An input that is no name becomes a constant, of float32 or int64."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> Value:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        name = f"constant_{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def _output(self, name: str, value: Value, size: int | None = None) -> Any:
        self._nodes.append(self._onnx.helper.make_node("Identity", [value], [name]))
        return self._declared(name, size)

    def _declared(self, name: str, size: int | None) -> Any:
        """Floats (batch, size), or without a size, integers (batch,)."""
        types = self._onnx.TensorProto
        kind, shape = (types.FLOAT, ["batch", size]) if size else (types.INT64, ["batch"])
        return self._onnx.helper.make_tensor_value_info(name, kind, shape)
