"""A <Storyboard>, as the tree of a script's elements."""

import collections
import functools
import graphlib

from lanewise.common.checks import InputError, check_known
from lanewise.common.native import core
from lanewise.fileio.reading import naming
from lanewise.scenarios.openscenario.actions import Actions
from lanewise.scenarios.openscenario.conditions import Conditions
from lanewise.scenarios.openscenario.document import Node
from lanewise.scenarios.openscenario.entities import Entities
from lanewise.scenarios.openscenario.positions import Positions
from lanewise.scenarios.openscenario.roads import Roads
from lanewise.scenarios.openscenario.variables import Variables
from lanewise.scenarios.storyboard import EGO, Element, build_script

MOST_ELEMENTS = 20_000

Path = tuple[tuple[str, int], ...]  # the names of an element's ancestors and its own, with numbers

_MEMBERS = {
    "Story": "Act",
    "Act": "ManeuverGroup",
    "ManeuverGroup": "Maneuver",
    "Maneuver": "Event",
    "Event": "Action",
}
_PRIORITIES = {
    **dict.fromkeys(("override", "overwrite"), core.Priority.OVERRIDE),
    "skip": core.Priority.SKIP,
    "parallel": core.Priority.PARALLEL,
}


class Stories:
    def __init__(self, root: Node, roads: Roads, entities: Entities) -> None:
        self._entities, variables = entities, Variables(root)
        self._positions = Positions(roads, entities)
        self.actions = Actions(roads, entities, self._positions, variables)
        self._conditions = Conditions(entities, self._positions, variables)
        self._named: dict[str, list[tuple[Path, Element]]] = collections.defaultdict(list)
        self._count = 0

        storyboard = root.child("Storyboard")
        self._placed: set[int] = set()
        initial = self._initial(storyboard.all("Init/Actions/*"))
        stories = [self._element(each, (), []) for each in storyboard.all("Story")]
        with naming("<Storyboard>"):
            find = functools.partial(self._find, ())
            stop = self._conditions.trigger(storyboard.find("StopTrigger"), find)
        if EGO not in self._placed:
            raise InputError(f"<Init> does not say where the ego, {entities.all[EGO].name}, is")
        absent = sorted(set(entities.actors.values()) - self._placed)
        self.script = build_script(
            Element([*initial, *stories], stop=stop),
            variables.values,
            absent,
            roads.reversed_lanes(),
            stops_at_end_of_road=True,
        )

    def _initial(self, nodes: list[Node]) -> list[Element]:
        """They all hold from the start, so an entity's come after those that they refer to."""
        own: dict[int, list[Node]] = collections.defaultdict(list)
        for node in (each for each in nodes if each.tag == "Private"):
            for actor in self._entities.several([node]):
                own[actor] += node.all("PrivateAction")
        needs = {actor: self._referred_to(actions) - {actor} for actor, actions in own.items()}
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError:
            order = list(own)
        with naming("<Init>"):
            elements = [self.actions.element(each, []) for each in nodes if each.tag != "Private"]
            for each in (n.find("EntityAction") for n in nodes):
                if each and each.find("AddEntityAction"):
                    self._placed.update(self._entities.several([each]))
        for actor in order:
            with naming(f"<Init> of {self._entities.all[actor].name}"):
                # Its place comes first, since its other actions may start from there.
                for node in sorted(own[actor], key=lambda each: not each.find("TeleportAction")):
                    elements.append(self.actions.element(node, [actor]))
                    self._note_place(node, actor)
        self._positions.known.clear()
        return elements

    def _referred_to(self, nodes: list[Node]) -> set[int]:
        found = {self._entities.one(each) for each in nodes if each.has("entityRef")}
        return found.union(*(self._referred_to(list(each)) for each in nodes))

    def _note_place(self, action: Node, actor: int) -> None:
        known, position = self._positions.known, action.find("TeleportAction/Position")
        is_moved = position or action.find("*/FollowTrajectoryAction")
        if is_moved:
            self._placed.add(actor)
        if position and (fixed := self._positions.fixed_or_none(position)):
            known[actor] = fixed
        elif (
            is_moved or action.find("LateralAction") or action.find("*/LongitudinalDistanceAction")
        ):
            known.pop(actor, None)

    def _element(self, node: Node, ancestors: Path, actors: list[int]) -> Element:
        self._count += 1
        if self._count > MOST_ELEMENTS:
            raise InputError(f"its stories may have at most {MOST_ELEMENTS:,} elements")
        name = node.text("name", "")
        path = (*ancestors, (name, self._count))
        find = functools.partial(self._find, path)
        if node.tag == "Action":
            with naming(f"action {name}"):
                element = self.actions.element(node.child(), actors)
        else:
            element = Element(
                [
                    self._element(each, path, self._actors_of(each, node) or actors)
                    for each in node.all(_MEMBERS[node.tag])
                ]
            )
            with naming(f"{node.tag.lower()} {name}"):
                element.start = self._conditions.trigger(node.find("StartTrigger"), find)
                element.stop = self._conditions.trigger(node.find("StopTrigger"), find)
                element.most_runs = node.integer("maximumExecutionCount", 1)
                element.priority = node.choice("priority", _PRIORITIES, "parallel")
        self._named[node.tag.lower()].append((path, element))
        return element

    def _actors_of(self, group: Node, act: Node) -> list[int]:
        if (actors := group.find("Actors")) is None:
            return []
        named = actors.all("EntityRef")
        if actors.flag("selectTriggeringEntities", False):
            triggering = act.all("StartTrigger/*/Condition/*/TriggeringEntities/EntityRef")
            if len(self._entities.several(triggering)) > 1:
                raise actors.unplayable("with selectTriggeringEntities among several")
            named += triggering
        return self._entities.several(named)

    def _find(self, asker: Path, type: str, reference: str) -> Element:
        """Names repeat where a catalog's entry is used twice, and then the nearest is meant."""
        wanted, listed = reference.split("::"), self._named[type.lower()]
        found = [
            (len({*asker} & {*path}), element)
            for path, element in listed
            if [name for name, _ in path[-len(wanted) :]] == wanted
        ]
        if not found:
            check_known(type, reference, dict.fromkeys(path[-1][0] for path, _ in listed))
        return max(found, key=lambda each: each[0])[1]
