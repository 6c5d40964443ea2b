"""The road users that an OpenSCENARIO file names."""

import math
from typing import NamedTuple

from lanewise.common.checks import InputError, check_known
from lanewise.fileio.reading import naming
from lanewise.scenarios.openscenario.document import Node
from lanewise.world.kinds import Kind
from lanewise.world.vehicle import Body

MOST_ENTITIES = 1000
_SIZES = (0.01, 100.0)  # m
_OFF_CENTRE = 0.05  # m by which a box may miss its reference point

_VEHICLES: dict[str, Kind] = {
    **dict.fromkeys(("car", "van"), "car"),
    **dict.fromkeys(("truck", "trailer", "semitrailer", "train", "tram"), "lorry"),
    "bus": "bus",
    "motorbike": "motorcycle",
    "bicycle": "bicycle",
}
_TYPES = {"vehicle": "Vehicle", "pedestrian": "Pedestrian", "miscellaneous": "MiscObject"}


class Entity(NamedTuple):
    name: str
    tag: str  # that of its description
    kind: Kind
    body: Body
    limits: tuple[float, float]  # m/s² of acceleration and of braking
    has_controller: bool
    is_called_ego: bool


class Entities:
    """They are the script's actors, in their order but with the ego first."""

    def __init__(self, root: Node, ego: str | None) -> None:
        objects = root.all("Entities/ScenarioObject")
        if not 1 <= len(objects) <= MOST_ENTITIES:
            raise InputError(f"<Entities> must hold 1 to {MOST_ENTITIES:,} of <ScenarioObject>")
        listed = [_entity(each) for each in objects]
        names = [each.name for each in listed]
        if len(set(names)) < len(names):
            raise InputError(f"two entities are named {max(names, key=names.count)!r}")
        if ego is not None:
            check_known("ego", ego, names)
        first = next((e for e in listed if (e.name == ego if ego else e.is_called_ego)), listed[0])
        self.all = [first, *(each for each in listed if each is not first)]
        self.actors = {each.name: actor for actor, each in enumerate(self.all)}
        self._selections = {
            each.text("name"): each.all("Members/*")
            for each in root.all("Entities/EntitySelection")
        }

    def one(self, node: Node, attribute: str = "entityRef") -> int:
        check_known(f"<{node.tag}> {attribute}", name := node.text(attribute), self.actors)
        return self.actors[name]

    def several(self, nodes: list[Node]) -> list[int]:
        """Those of references to entities and to selections, and of <ByType>."""
        actors: dict[int, None] = {}
        for node in nodes:
            is_selection = node.has("entityRef") and node.text("entityRef") in self._selections
            for each in self._selections[node.text("entityRef")] if is_selection else [node]:
                if each.tag == "ByType":
                    tag = each.choice("objectType" if each.has("objectType") else "type", _TYPES)
                    actors |= {k: None for k, entity in enumerate(self.all) if entity.tag == tag}
                else:
                    actors[self.one(each)] = None
        return list(actors)


def _entity(node: Node) -> Entity:
    name = node.text("name")
    with naming(f"entity {name}"):
        thing = (
            next((each for each in node if each.tag != "ObjectController"), None) or node.child()
        )
        if thing.tag not in _TYPES.values():
            raise thing.unplayable()
        # Catalogs leave the reference empty for a vehicle that pulls none.
        if (pulled := thing.find("Trailer/*")) and pulled.text("entityRef", "its own"):
            raise thing.child("Trailer").unplayable()
        kind: Kind = "pedestrian" if thing.tag == "Pedestrian" else "object"
        if thing.tag == "Vehicle":
            kind = thing.choice("vehicleCategory", _VEHICLES)
        controllers = node.all("ObjectController/*")
        given = thing.find("Performance")
        speeding_up, braking = (
            abs(given.number(each)) or math.inf if given else math.inf
            for each in ("maxAcceleration", "maxDeceleration")
        )
        return Entity(
            name,
            thing.tag,
            kind,
            _body(thing),
            (speeding_up, braking),
            bool(controllers),
            "ego" in name.lower(),
        )


def _body(thing: Node) -> Body:
    """The reference point takes the place of the rear axle."""
    size, centre = thing.child("BoundingBox/Dimensions"), thing.child("BoundingBox/Center")
    length, width = size.number("length"), size.number("width")
    if not _SIZES[0] <= min(length, width) <= max(length, width) <= _SIZES[1]:
        raise InputError("<Dimensions> length and width must be from {} to {:g} m".format(*_SIZES))
    overhang = length / 2 - centre.number("x")
    if abs(centre.number("y")) > _OFF_CENTRE or not -_OFF_CENTRE <= overhang <= length:
        raise centre.unplayable("with the reference point off the box's middle line")
    axles = [thing.find(f"Axles/{each}Axle") for each in ("Front", "Rear")]
    front, rear = (each.number("positionX") if each else 0.0 for each in axles)
    wheelbase = front - rear if 0.1 < front - rear < length else Body.of_size(length, 1).wheelbase
    return Body(length, width, max(overhang, 0.0), wheelbase)
