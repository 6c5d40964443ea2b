"""Small OpenSCENARIO files, on a straight road with two lanes each way and a pavement."""

ROAD = """<OpenDRIVE><header/><road id="1" length="1000" junction="-1">
<planView><geometry s="0" x="0" y="0" hdg="0" length="1000"><line/></geometry></planView>
<lanes><laneSection s="0"><left>{2}{1}</left><right>{-1}{-2}{-3}</right></laneSection></lanes>
</road></OpenDRIVE>"""
for id, kind, width in [*((k, "driving", 4) for k in (2, 1, -1, -2)), (-3, "sidewalk", 2)]:
    lane = f'<lane id="{id}" type="{kind}"><width sOffset="0" a="{width}"/></lane>'
    ROAD = ROAD.replace(f"{{{id}}}", lane)


def xml(path, /, *inner, **attributes):
    """Nested elements, as in "A/B". The innermost gets the attributes and what is inside."""
    *outer, last = path.split("/")
    written = "".join(f' {key}="{value}"' for key, value in attributes.items())
    text = f"<{last}{written}>{''.join(inner)}</{last}>"
    for tag in reversed(outer):
        text = f"<{tag}>{text}</{tag}>"
    return text


def vehicle(name="car", *more):
    box = xml("Center", x=1.5, y=0, z=0), xml("Dimensions", length=5, width=2, height=1)
    return xml("Vehicle", xml("BoundingBox", *box), *more, name=name, vehicleCategory="car")


def lane(id, s, *inner, offset=0):
    return xml("LanePosition", *inner, roadId=1, laneId=id, s=s, offset=offset)


def teleport(position):
    return xml("PrivateAction/TeleportAction/Position", position)


def dynamics(tag, shape="step", dimension="time", value=0):
    return xml(tag, dynamicsShape=shape, dynamicsDimension=dimension, value=value)


def speed(target, *how):
    goal = xml("SpeedActionTarget/AbsoluteTargetSpeed", value=target)
    return xml(
        "PrivateAction/LongitudinalAction/SpeedAction", dynamics("SpeedActionDynamics", *how), goal
    )


def condition(inner, edge="none", delay=0):
    return xml("Condition", inner, name="c", conditionEdge=edge, delay=delay)


def time_is(value, rule="greaterOrEqual", **timing):
    return condition(
        xml("ByValueCondition/SimulationTimeCondition", value=value, rule=rule), **timing
    )


def of_ego(inner, **timing):
    who = xml("TriggeringEntities", xml("EntityRef", entityRef="Ego"), triggeringEntitiesRule="any")
    return condition(xml("ByEntityCondition", who, xml("EntityCondition", inner)), **timing)


def event(action, *conditions, name="e", priority="parallel", count=1):
    start = xml("StartTrigger/ConditionGroup", *conditions) if conditions else ""
    inner = xml("Action", action, name=f"{name}-action"), start
    return xml("Event", *inner, name=name, priority=priority, maximumExecutionCount=count)


def scenario(*events, other=None, declarations="", stop=None, car=None):
    """The ego does 20 m/s from s = 50 in lane -1. `Other` does 10 m/s from s = 150 in lane -2."""
    objects = [xml("ScenarioObject", car or vehicle(), name=name) for name in ("Other", "Ego")]
    other = [teleport(lane(-2, 150)), speed(10)] if other is None else other
    initial = [
        xml("Private", *other, entityRef="Other"),
        xml("Private", teleport(lane(-1, 50)), speed(20), entityRef="Ego"),
    ]
    actors = xml("Actors", xml("EntityRef", entityRef="Other"), selectTriggeringEntities="false")
    group = xml("ManeuverGroup", actors, xml("Maneuver", *events, name="m"), name="g")
    storyboard = (
        xml("Init/Actions", *initial),
        xml("Story", xml("Act", group, name="a"), name="s"),
        xml("StopTrigger/ConditionGroup", stop or time_is(20)),
    )
    return xml(
        "OpenSCENARIO",
        xml("FileHeader", revMajor=1, revMinor=2),
        declarations,
        xml("CatalogLocations/VehicleCatalog/Directory", path="catalogs"),
        xml("RoadNetwork/LogicFile", filepath="road.xodr"),
        xml("Entities", *objects),
        xml("Storyboard", *storyboard),
    )
