// Reads the squares of road that roads.py wrote.

async function loadSquare(number) {
  const square = await unpack(byId(`road-${number}`));
  return {
    origin: square.origin,
    layers: square.layers.map(readShape),
    housings: square.housings.map(readShape),
    lamps: square.lamps.map((shape, k) => ({ light: square.lights[k], ...readShape(shape) })),
    signs: square.signs.map(([face, x, y]) => ({ x, y, ...withShapes(square.faces[face]) })),
  };
}

/** The squares that a replay's element names. */
function loadRoad(element) {
  return Promise.all(element.dataset.road.split(" ").filter(Boolean).map(loadSquare));
}
