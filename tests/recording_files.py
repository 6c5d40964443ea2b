"""Small recordings on one straight lanelet."""

from map_files import commonroad, lanelet, point

TRACK_HEADER = "track_id,timestamp_ms,agent_type,x,y,vx,vy,psi_rad,length,width"


def _state(tag, step, x):
    values = {"time": step, "orientation": 0, "velocity": 10}
    rest = "".join(f"<{name}><exact>{each}</exact></{name}>" for name, each in values.items())
    return f"<{tag}><position>{point(x, 0)}</position>{rest}</{tag}>"


def moving_obstacle(id, x, type="car", size=(4, 2), tag="dynamicObstacle"):
    """It drives 40 m east from `x`, in 8 frames."""
    box = "<rectangle><length>{}</length><width>{}</width></rectangle>".format(*size)
    states = "".join(_state("state", step, x + 5 * step) for step in range(1, 9))
    return f"""<{tag} id="{id}"><type>{type}</type><shape>{box}</shape>
        {_state("initialState", 0, x)}<trajectory>{states}</trajectory></{tag}>"""


def recording(*starts, length=400, extra=""):
    """A CommonRoad file with a car at each x of `starts`, and frames 0.5 s apart."""
    cars = [moving_obstacle(id, x) for id, x in enumerate(starts, start=10)]
    return commonroad(lanelet(1, length=length), *cars, extra)


def track_file(x):
    rows = [f"1,{500 * step},car,{x + 5 * step},0,10,0,0,4,2" for step in range(9)]
    return "\n".join([TRACK_HEADER, *rows])
