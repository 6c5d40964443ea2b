"""Small OpenDRIVE, CommonRoad and Lanelet2 files, written piece by piece."""

import importlib.util
import re
import warnings

import pytest

import lanewise as lw

needs_lanelet2 = pytest.mark.skipif(
    not importlib.util.find_spec("lanelet2"), reason="the lanelet2 library is not installed"
)


def load_quietly(path, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return lw.load_map(path, **options)


def load_with_warning(path, words):
    with pytest.warns(UserWarning, match=f"{path.name}: ignored .*{re.escape(words)}") as caught:
        map = lw.load_map(path)
    assert len(caught) == 1
    return map


def cubic(tag, a, b=0, c=0, d=0, s=0):
    start = "sOffset" if tag in ("width", "border") else "s"
    return f'<{tag} {start}="{s}" a="{a}" b="{b}" c="{c}" d="{d}"/>'


def lane(id, inner=None, *, type="driving", before=None, after=None, extra="", attributes=""):
    """Its id, for `section` to place it by, and its XML."""
    links = "".join(
        f'<{tag} id="{other}"/>'
        for tag, other in (("predecessor", before), ("successor", after))
        if other is not None
    )
    inner = cubic("width", 4) if inner is None else inner
    return (
        id,
        f'<lane id="{id}" type="{type}" {attributes}><link>{links}</link>{inner}{extra}</lane>',
    )


def section(*lanes, s=0, attributes=""):
    left, right = ("".join(xml for id, xml in lanes if id * sign > 0) for sign in (1, -1))
    return f"""<laneSection s="{s}" {attributes}><left>{left}</left>
        <center><lane id="0" type="driving"/></center><right>{right}</right></laneSection>"""


def geometry(shape="<line/>", *, s=0, x=0, y=0, heading=0, length=100):
    return f'<geometry s="{s}" x="{x}" y="{y}" hdg="{heading}" length="{length}">{shape}</geometry>'


def link(tag, id, contact=None):
    """To a road, or without a contact point to a junction."""
    kind = f'elementType="road" contactPoint="{contact}"' if contact else 'elementType="junction"'
    return f'<{tag} elementId="{id}" {kind}/>'


def road(id=1, lanes=None, *, plan=None, links="", extra="", attributes="", length=100, **start):
    return f"""<road id="{id}" length="{length}" {attributes}><link>{links}</link>{extra}
        <planView>{plan or geometry(length=length, **start)}</planView>
        <lanes>{lanes or section(lane(1), lane(-1))}</lanes></road>"""


def opendrive(*parts, header=""):
    body = "".join(parts)
    return f'<OpenDRIVE><header revMajor="1" revMinor="8">{header}</header>{body}</OpenDRIVE>'


def point(x, y, tag="point"):
    return f"<{tag}><x>{x}</x><y>{y}</y></{tag}>"


def lanelet(id, extra="", *, x=0, y=0, length=50):
    """Eastward and 4 m wide, with the start of its centre line at x and y."""
    left, right = (point(x, y + side) + point(x + length, y + side) for side in (2, -2))
    return f"""<lanelet id="{id}"><leftBound>{left}</leftBound>
        <rightBound>{right}</rightBound>{extra}</lanelet>"""


def sign(id, code, value=""):
    return f"""<trafficSign id="{id}"><trafficSignElement><trafficSignID>{code}</trafficSignID>
        <additionalValue>{value}</additionalValue></trafficSignElement></trafficSign>"""


def commonroad(*parts, version="2020a"):
    body = "".join(parts)
    return f'<commonRoad commonRoadVersion="{version}" timeStepSize="0.5">{body}</commonRoad>'


def tags(**values):
    return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in values.items())


def local_node(id, x, y):
    return f'<node id="{id}" lat="" lon="">{tags(local_x=x, local_y=y, ele=x / 10)}</node>'


def degree_node(latitude, longitude):
    """Places a node near there, with a hundred thousandth of a degree for each metre."""
    return lambda id, x, y: (
        f'<node id="{id}" lat="{latitude + y / 1e5}" lon="{longitude + x / 1e5}"/>'
    )


def osm(node=local_node, first="", more=""):
    """Lanelet 1 leads east to 2, and 3 lies on its right."""
    nodes = [
        node(100 + 10 * row + column, 50 * column, -4 * row)
        for row in range(3)
        for column in range(3)
    ]
    ways = [
        f"""<way id="{100 + id}"><nd ref="{id}"/><nd ref="{id + 1}"/>
            {tags(type="line_thin", subtype="dashed")}</way>"""
        for id in (100, 101, 110, 111, 120)
    ]
    lanelets = [
        f"""<relation id="{id}"><member type="way" role="left" ref="{left}"/>
            <member type="way" role="right" ref="{left + 10}"/>
            {tags(type="lanelet", subtype="road")}{extra}</relation>"""
        for id, left, extra in ((1, 200, first), (2, 201, ""), (3, 210, ""))
    ]
    return f"<osm>{''.join(nodes + ways + lanelets)}{more}</osm>"


def rule(subtype, inner=""):
    return f'<relation id="9">{tags(type="regulatory_element", subtype=subtype)}{inner}</relation>'


RULE_REFERENCE = '<member type="relation" role="regulatory_element" ref="9"/>'
