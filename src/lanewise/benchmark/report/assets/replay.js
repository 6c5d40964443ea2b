// Reads what packing.py, replays.py and roads.py wrote.

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = Uint8Array.from(text, (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function readSeries([decimals, ...differences]) {
  let slope = 0;
  let value = 0;
  return differences.map((difference) => {
    slope += difference;
    value += slope;
    return value / 10 ** decimals;
  });
}

function readShape([path, color, metres, pixels]) {
  return { path: new Path2D(path), color, metres, pixels };
}

function withShapes(data) {
  return { ...data, shapes: data.shapes.map(readShape) };
}

/** The value at an index that may lie between two. */
function interpolate(values, index) {
  const before = Math.floor(index);
  return values[before] + (index - before) * (values[Math.ceil(index)] - values[before]);
}

async function loadRoad(number) {
  const road = await unpack(`road-${number}`);
  return {
    ...road,
    shapes: road.shapes.map(readShape),
    housings: road.housings.map(readShape),
    lamps: road.lamps.map(([light, shape]) => ({ light, ...readShape(shape) })),
    signs: road.signs.map(([face, x, y]) => ({ x, y, ...withShapes(road.faces[face]) })),
  };
}

/** One vehicle, during the frames in which it is near the ego. */
class Track {
  constructor(data, figures) {
    this.figure = figures[data.figure];
    this.start = data.start;
    for (const name of ["x", "y", "heading", "hasCrashed", "isOnOtherLevel"]) {
      this[name] = readSeries(data[name]);
    }
  }

  at(frame) {
    const index = frame - this.start;
    if (index < 0 || index > this.x.length - 1) return null;
    return {
      figure: this.figure,
      x: interpolate(this.x, index),
      y: interpolate(this.y, index),
      heading: interpolate(this.heading, index),
      hasCrashed: this.hasCrashed[Math.floor(index)],
      isOnOtherLevel: this.isOnOtherLevel[Math.round(index)],
    };
  }
}

/** An episode. Its positions are metres from `origin`. */
class Replay {
  static async load(number) {
    return new Replay(await unpack(`replay-${number}`));
  }

  constructor(data) {
    const figures = data.figures.map(withShapes);
    this.origin = data.origin;
    this.span = data.span;
    this.goal = data.goal.map(readShape);
    this.times = readSeries(data.times);
    this.speeds = readSeries(data.speeds);
    this.laneHeadings = readSeries(data.laneHeadings);
    this.planDurations = readSeries(data.plans.durations);
    this.planPoints = data.plans.points.map((axes) => axes.map(readSeries));
    this.tracks = data.tracks.map((track) => new Track(track, figures));
    this.lightColors = data.lightColors;
    this.lights = Object.entries(data.lights).map(([light, states]) => [light, readSeries(states)]);
    this.start = this.times[0];
    this.end = this.times.at(-1);
  }

  /** What there is to see at a time. After its end, the episode stands still. */
  sceneAt(wanted) {
    const time = Math.min(Math.max(wanted, this.start), this.end);
    const frame = this.#frameAt(time);
    const vehicles = this.tracks.map((track) => track.at(frame)).filter(Boolean);
    return {
      time,
      vehicles,
      ego: vehicles.at(-1),
      speed: interpolate(this.speeds, frame),
      laneHeading: interpolate(this.laneHeadings, frame),
      plan: this.#planAhead(Math.floor(frame), time),
      lights: this.#lightsAt(Math.floor(frame)),
    };
  }

  #frameAt(time) {
    const next = this.times.findIndex((each) => each > time);
    if (next < 0) return this.times.length - 1;
    return next - (this.times[next] - time) / (this.times[next] - this.times[next - 1]);
  }

  /** The colour of each light near the ego's way, by its index. */
  #lightsAt(frame) {
    return Object.fromEntries(
      this.lights.map(([light, states]) => [light, this.lightColors[states[frame]]]),
    );
  }

  /** The points of a frame's plan that the ego has yet to reach. */
  #planAhead(frame, time) {
    const ego = this.tracks.at(-1).at(frame);
    const spacing = this.planDurations[frame] / this.planPoints.length;
    return this.planPoints
      .filter((_, index) => (index + 1) * spacing > time - this.times[frame])
      .map(([x, y]) => [ego.x + x[frame], ego.y + y[frame]]);
  }
}
