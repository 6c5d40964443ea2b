"""What a policy's inputs and outputs mean, as agent files and demonstrations record it."""

from typing import Any, Self

from lanewise.behaviors.actions import ActionsChoice, ActionSet, make_actions
from lanewise.common.checks import InputError
from lanewise.common.config import Config, python_marker
from lanewise.observers.builtin import BlockObserver, NativeObserver
from lanewise.observers.making import ObserverChoice, make_observer
from lanewise.observers.observer import Observer


class Interface(Config):
    observer: dict[str, Any]  # a built-in's name and options, or a marker for one in Python
    feature_names: list[str]
    # A built-in observer's blocks and their sizes, in order. Files of format 1 have none, and
    # were made with the blocks that the four observers of that time still have.
    layout: dict[str, int] | None = None
    actions: dict[str, Any]
    dt: float

    @classmethod
    def of(cls, observer: Observer, actions: ActionSet, dt: float) -> Self:
        native = observer if isinstance(observer, NativeObserver) else None
        return cls(
            observer=python_marker(observer) if native is None else native.to_dict(),
            layout=native.layout if isinstance(native, BlockObserver) else None,
            feature_names=list(observer.feature_names),
            actions=actions.to_dict(),
            dt=dt,
        )

    def make_actions(self, given: ActionsChoice | None) -> ActionSet:
        """The recorded action set. One that is written in Python has to be given."""
        if given is None and "python" in self.actions:
            raise InputError(
                f"it needs the action set {self.actions['python']}, and files never run code: "
                "pass it as actions=..., or write FILE(actions='module:Class')"
            )
        actions = make_actions(self.actions if given is None else given)
        if actions.to_dict() != self.actions:
            raise InputError(f"it has actions {self.actions}, not {actions.to_dict()}")
        return actions

    def make_observer(self, given: ObserverChoice | None, any_graph: bool = False) -> Observer:
        """The recorded observer, or one given in its place, which needs the same features.

        With `any_graph`, a graph of any number of nodes will do.
        """
        if given is None and "python" in self.observer:
            raise InputError(
                f"it needs the observer {self.observer['python']}, and files never run code: "
                "pass it as observer=... or --observer, or write FILE(observer='module:Class')"
            )
        recorded = self.observer | ({"blocks": [*self.layout]} if self.layout else {})
        observer = make_observer(recorded if given is None else given)
        options = observer.to_dict() if isinstance(observer, NativeObserver) else {}
        is_graph = any_graph and options.get("name") == "graph"
        if list(observer.feature_names) != self.feature_names and not is_graph:
            raise InputError(f"{type(observer).__name__} lacks the features that it was made with")
        for key, value in options.items():  # a range, say, changes what the same names mean
            if self.observer.get(key, value) != value and not (is_graph and key == "nodes"):
                raise InputError(
                    f"it was made with the observer's {key} {self.observer[key]}, not {value}"
                )
        return observer
