"""The variables of an episode, and the parameters that its actions set or its conditions test."""

from lanewise.common.checks import check_known
from lanewise.scenarios.openscenario.document import Node


class Variables:
    """The core knows numbers alone, so each text stands as a number of its own."""

    def __init__(self, root: Node) -> None:
        self.values: list[float] = []  # at the start
        self._texts = {"false": 0.0, "true": 1.0}
        self._indices: dict[tuple[bool, str], int] = {}
        self._declared = {
            each.text("name"): each.text("value")
            for each in root.all("VariableDeclarations/VariableDeclaration")
        }

    def index_of(self, node: Node) -> int:
        """Of the variable or parameter that an element refers to."""
        is_variable = node.has("variableRef")
        written = node.element.get("variableRef" if is_variable else "parameterRef", "")
        name = written.strip().removeprefix("$")
        if (is_variable, name) not in self._indices:
            if is_variable:
                check_known("variable", name, self._declared)
            self._indices[is_variable, name] = len(self.values)
            text = self._declared[name] if is_variable else node.parameter(name)
            self.values.append(self.number_for(text))
        return self._indices[is_variable, name]

    def number_for(self, text: str) -> float:
        try:
            return float(text)
        except ValueError:
            return self._texts.setdefault(text, -1e4 - len(self._texts))
