// Small pieces that the replays and the list share. They look like those of parts.html.

const MISSING = "\u2013";
const [WHOLE, DIGITS] = [{}, { maximumSignificantDigits: 3 }].map(
  (options) => new Intl.NumberFormat("en", options),
);

const withMinus = (text) => text.replace(/^-(?=[0.]*$)/, "").replace("-", "\u2212");
const fixed = (value, decimals) =>
  Number.isNaN(value) ? MISSING : withMinus(value.toFixed(decimals));
const seconds = (time) =>
  `${time.toFixed(Math.abs(time - time.toFixed(1)) < 0.005 ? 1 : 2)}\u00a0s`;
const count = (number, noun) => `${WHOLE.format(number)} ${noun}${number === 1 ? "" : "s"}`;
const points = (lost) => (lost < 0.05 ? "under 0.1" : lost.toFixed(1));

function metricText(metric, episode) {
  const value = episode.value(metric.name);
  if (metric.isFlag) return value ? "yes" : "no";
  if (Number.isNaN(value)) return MISSING;
  const unit = ["", "%"].includes(metric.unit) ? metric.unit : `\u00a0${metric.unit}`;
  return withMinus(DIGITS.format(value * metric.factor)) + unit;
}

const hue = (planner) => `hue-${planner.number % 10}`;
const badge = (planner) => make(`span.badge.${hue(planner)}`, {}, planner.letter);

function plannerName(planner) {
  const name = make("bdi", {}, planner.short);
  return make("span.planner.short", { title: planner.label }, badge(planner), name);
}

const outcomeText = ({ outcome }) => INDEX.outcomes[outcome];

/** With whose fault a collision was. */
function outcomeMark(episode) {
  const failure = REASONS.find((reason) => reason.outcome && episode.has(reason));
  return make(`span.outcome.${episode.outcome}`, {}, failure?.title ?? outcomeText(episode));
}

/** A hundred points, of which each part has taken its share. */
function lossBar(episode) {
  const words = ({ part, points: lost }) => `${part.title} cost ${points(lost)}`;
  const { losses } = episode;
  return make(
    "span.shares.losses",
    { role: "img", "aria-label": losses.map(words).join(", ") || "No points lost" },
    episode.score > 0 && make("span.kept", { style: `flex-grow: ${episode.score}` }),
    losses.map((loss) =>
      make(`span.${loss.part.name}`, { style: `flex-grow: ${loss.points}`, title: words(loss) }),
    ),
  );
}

function commandBox({ command }) {
  const none = "No command can repeat this, since it was given as a Python object.";
  if (!command) return make("p.note", {}, none);
  const copy = make("button", { "data-copy": "" }, "Copy");
  return make("div.command", {}, make("code", {}, command), copy);
}
