"""Let an agent drive every car that comes up an on-ramp in SUMO. Needs the extra `sumo`."""

import subprocess
import tempfile
from pathlib import Path

import libsumo
import sumo

import lanewise as lw

FILES = {
    "nodes": """<nodes>
        <node id="a" x="0" y="0"/> <node id="r" x="150" y="-25"/> <node id="b" x="300" y="0"/>
        <node id="c" x="520" y="0"/> <node id="d" x="700" y="0"/></nodes>""",
    "edges": """<edges>
        <edge id="main" from="a" to="b" numLanes="2" speed="28" priority="2"/>
        <edge id="ramp" from="r" to="b" speed="28" shape="150,-25 220,-10 270,-6.4 300,-6.4"/>
        <edge id="beside" from="b" to="c" numLanes="3" speed="28" priority="2"/>
        <edge id="on" from="c" to="d" numLanes="2" speed="28" priority="2"/></edges>""",
    # Left to guess, netconvert would lead the ramp across the motorway to its leftmost lane.
    "connections": """<connections>
        <connection from="ramp" to="beside" fromLane="0" toLane="0"/>
        <connection from="main" to="beside" fromLane="0" toLane="1"/>
        <connection from="main" to="beside" fromLane="1" toLane="2"/></connections>""",
    "routes": """<routes>
        <flow id="through" from="main" to="on" end="60" period="2" departLane="random"
              departSpeed="avg"/>
        <flow id="joining" from="ramp" to="on" end="60" period="10" departSpeed="15"/></routes>""",
}

with tempfile.TemporaryDirectory() as folder:
    nodes, edges, links, routes, network = (f"{folder}/{name}.xml" for name in (*FILES, "network"))
    for name, text in FILES.items():
        Path(folder, f"{name}.xml").write_text(text)
    netconvert = Path(sumo.SUMO_HOME, "bin", "netconvert")
    subprocess.run([netconvert, "-n", nodes, "-e", edges, "-x", links, "-o", network], check=True)

    options = ["--step-length", "0.2", "--collision.action", "warn"]
    libsumo.start(["sumo", "-n", network, "-r", routes, *options])
    host, agent = lw.SumoHost(libsumo), lw.load_behavior("pretrained")
    for number in range(6):
        host.set_behavior(f"joining.{number}", agent)
    arrived, collided = set(), set()
    while libsumo.simulation.getMinExpectedNumber() and libsumo.simulation.getTime() < 200:
        host.drive(0.2)
        libsumo.simulationStep()
        arrived.update(libsumo.simulation.getArrivedIDList())
        collided.update(libsumo.simulation.getCollidingVehiclesIDList())
    libsumo.close()

print(sum(id.startswith("joining") for id in arrived - collided), "successes in 6 merges")
