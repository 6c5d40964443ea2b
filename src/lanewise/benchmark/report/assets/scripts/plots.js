// The plots under a replay. All planners on the stage share each, on the player's clock.

const { bounds: BOUNDS } = INDEX;

// `guides` gives the dashed lines, each as its times and its values.
const QUANTITIES = [
  {
    title: "Speed",
    unit: "m/s",
    series: "speeds",
    note: "Dashed: the speed limit",
    guides: (replay) => [[replay.times, replay.speedLimits]],
  },
  {
    title: "Acceleration",
    unit: "m/s²",
    series: "accelerations",
    note: "Raw. Dashed: comfort",
    guides: (_, times) => BOUNDS.acceleration.map((level) => [times, [level, level]]),
    extremes: [-12, 12],
  },
  {
    title: "Headway",
    unit: "s",
    series: "headways",
    note: "Dashed: margin's bound",
    guides: (_, times) => [[times, [BOUNDS.headway, BOUNDS.headway]]],
    top: BOUNDS.longestHeadway,
  },
];

/** The share of the way from `low` to `high`, as a CSS length. */
const along = (value, [low, high]) => `${(100 * (value - low)) / (high - low || 1)}%`;

/** A line across the time axis for each of an episode's events. The `main` one stands out. */
function eventMarks({ episode, replay }, times, main) {
  return episode.events
    .filter((event) => replay.covers(event.time))
    .map((event) =>
      make(`span.mark.${event.part}${event.number === main?.number ? ".main" : ""}`, {
        style: `left: ${along(event.time, times)}`,
        title: `${seconds(event.time)}: ${event.text}`,
      }),
    );
}

/** Whole numbers around 0, the `top` and the values, as far as `extremes` allow. */
function rangeAround(values, { top = 1, extremes = [-Infinity, Infinity] }) {
  const finite = [0, top, ...values.filter(Number.isFinite)];
  const [low, high] = [Math.floor(Math.min(...finite)), Math.ceil(Math.max(...finite))];
  return [Math.max(low, extremes[0]), Math.min(high, extremes[1])];
}

class Plot {
  /** `sides` have replays, and the first is the one that the reader chose. */
  constructor(quantity, sides, times, marks) {
    const { title, unit, series, note, guides } = quantity;
    const dashed = guides(sides[0].replay, times);
    const values = [
      ...sides.map(({ replay }) => replay[series]),
      ...dashed.map(([, each]) => each),
    ];
    const [low, high] = rangeAround(values.flat(), quantity);
    Object.assign(this, { sides, series, times, levels: [high, low] });

    // Two planners' colours may be alike, so the second one's line is grey.
    const styles = [`own.${hue(sides[0].episode.planner)}`, "other"];
    const lines = sides.map(({ replay }, k) => this.#line(styles[k], replay.times, replay[series]));
    this.readouts = sides.map((_, k) => make(`span.number.${styles[k]}`));
    this.area = make(
      "div.area",
      {},
      make(
        "svg",
        { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
        low < 0 && this.#line("zero", times, [0, 0]),
        dashed.map((each) => this.#line("guide", ...each)),
        lines.reverse(),
      ),
      marks,
      make("span.cursor"),
    );
    const readouts = sides.flatMap(({ episode }, k) => [badge(episode.planner), this.readouts[k]]);
    this.element = make(
      "figure.signal",
      {},
      make("figcaption", {}, make("h4", {}, title, make("small", {}, ` ${unit}`)), readouts),
      make(
        "div.levels",
        {},
        this.levels.map((level) => make("small", {}, fixed(level, 0))),
      ),
      this.area,
      make(
        "div.times",
        {},
        [seconds(times[0]), note, seconds(times[1])].map((text) => make("small", {}, text)),
      ),
    );
  }

  show(time) {
    this.sides.forEach(({ replay }, k) => {
      const value = interpolate(replay[this.series], replay.frameAt(time));
      this.readouts[k].textContent = fixed(replay.covers(time) ? value : NaN, 1);
    });
  }

  /** The time under a pointer. */
  timeAt({ clientX }) {
    const { left, width } = this.area.getBoundingClientRect();
    return this.times[0] + ((clientX - left) / width) * (this.times[1] - this.times[0]);
  }

  /** It breaks off where a value is not defined. */
  #line(style, times, values) {
    const place = (value, range) => parseFloat(along(value, range)).toFixed(2);
    const steps = values.map((value, k) => {
      if (!Number.isFinite(value)) return "";
      const point = `${place(times[k], this.times)} ${place(value, this.levels)}`;
      return Number.isFinite(values[k - 1]) ? `L${point}` : `M${point}h0`;
    });
    return make(`path.${style}`, { d: steps.join("") });
  }
}
