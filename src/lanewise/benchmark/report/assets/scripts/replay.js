// Reads what replays.py and tracks.py wrote.

const INSTANT = 1e-3; // s within which two times are the same

/** The value at an index that may lie between two. */
function interpolate(values, index) {
  const before = Math.floor(index);
  return values[before] + (index - before) * (values[Math.ceil(index)] - values[before]);
}

/** One road user, during the frames in which it is near the ego. */
class Track {
  /** Its values lie from `offset` on in the `series` of all. */
  constructor([id, figure, start, length, crash], figures, series, offset) {
    Object.assign(this, { id, figure: figures[figure], start, length, crash, series, offset });
  }

  at(frame) {
    if (frame < this.start || frame > this.start + this.length - 1) return null;
    const [x, y, heading, otherLevel] = this.series.map((values) =>
      interpolate(values, this.offset + frame - this.start),
    );
    const hasCrashed = frame >= (this.crash ?? Infinity);
    const { id, figure } = this;
    return { id, figure, x, y, heading, hasCrashed, isOnOtherLevel: otherLevel > 0.5 };
  }
}

function readTracks(data) {
  const figures = data.figures.map(withShapes);
  const series = [data.x, data.y, data.heading, data.isOnOtherLevel].map(readSeries);
  let offset = 0;
  return data.tracks.map((fields) => {
    const track = new Track(fields, figures, series, offset);
    offset += track.length;
    return track;
  });
}

/** A stretch of an episode. Its positions are metres from `origin`. */
class Replay {
  static async load(element) {
    return new Replay(...(await Promise.all([unpack(element), loadRoad(element)])));
  }

  constructor(data, road) {
    const { outcome, steps, score, isAtEnd, origin, span, hasJunctions, lightColors } = data;
    Object.assign(this, { outcome, steps, score, isAtEnd });
    Object.assign(this, { origin, span, hasJunctions, lightColors, road });
    for (const name of ["times", "speeds", "speedLimits", "laneHeadings", "planDurations"]) {
      this[name] = readSeries(data[name]);
    }
    this.headways = readSeries(data.headways).map((headway) => (headway < 0 ? NaN : headway));
    this.accelerations = this.times.map((_, frame) => this.#accelerationBefore(frame || 1));
    this.goal = data.goal.map(readShape);
    this.planPoints = data.planPoints.map((axes) => axes.map(readSeries));
    this.lights = Object.entries(data.lights).map(([light, states]) => [light, readSeries(states)]);
    const tracks = readTracks(data);
    this.ego = tracks.find((track) => track.id === data.egoId);
    this.others = tracks.filter((track) => track !== this.ego);
    this.start = this.times[0];
    this.end = this.times.at(-1);
  }

  covers(time) {
    return time > this.start - INSTANT && time < this.end + INSTANT;
  }

  /** It may lie between two. Outside the stretch, the episode stands still. */
  frameAt(time) {
    const { times } = this;
    const next = times.findIndex((each) => each > time - INSTANT);
    if (next < 0) return times.length - 1;
    if (next === 0 || times[next] < time + INSTANT) return next;
    return next - (times[next] - time) / (times[next] - times[next - 1]);
  }

  /** What there is to see at a time. */
  sceneAt(wanted) {
    const frame = this.frameAt(wanted);
    const time = interpolate(this.times, frame);
    return {
      time,
      ego: this.ego.at(frame),
      others: this.others.map((track) => track.at(frame)).filter(Boolean),
      speed: interpolate(this.speeds, frame),
      laneHeading: interpolate(this.laneHeadings, frame),
      plan: this.#planAhead(Math.floor(frame), time),
      lights: this.#lightsAt(Math.floor(frame)),
    };
  }

  #accelerationBefore(frame) {
    const { speeds, times } = this;
    return (speeds[frame] - speeds[frame - 1]) / (times[frame] - times[frame - 1]);
  }

  /** The colour of each light near the ego's way, by its index. */
  #lightsAt(frame) {
    return Object.fromEntries(
      this.lights.map(([light, states]) => [light, this.lightColors[states[frame]]]),
    );
  }

  /** The points of a frame's plan that the ego has yet to reach. */
  #planAhead(frame, time) {
    const ego = this.ego.at(frame);
    const spacing = this.planDurations[frame] / this.planPoints.length;
    return this.planPoints
      .filter((_, index) => (index + 1) * spacing > time - this.times[frame])
      .map(([x, y]) => [ego.x + x[frame], ego.y + y[frame]]);
  }
}
