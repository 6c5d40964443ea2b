// The listed episodes and their cases, from what index.py and episode_table.py wrote.

const INDEX = await unpack(byId("data-index"));
const { scenarios: SCENARIOS, planners: PLANNERS, reasons: REASONS, metrics: METRICS } = INDEX;
const PARTS = REASONS.filter((reason) => reason.part);

const byName = (names, columns) => new Map(names.map((name, k) => [name, columns[k]]));
const TEXTS = await unpack(byId("data-texts"));
const EVENTS = await unpackColumns(byId("data-events"), Int32Array, 5);
const FACTS = Object.fromEntries(
  byName(INDEX.facts, await unpackColumns(byId("data-facts"), Int32Array, INDEX.facts.length)),
);
const VALUES = byName(
  METRICS.map((metric) => metric.name),
  await unpackColumns(byId("data-values"), Float32Array, METRICS.length),
);

const named = (list, label) => list.find((each) => (each.name ?? each.label) === label);

class Episode {
  /** By stretch, the elements that hold its replays. */
  replays = null;

  constructor(row, scenario, planner, place, firstEvent) {
    Object.assign(this, { row, scenario, planner, place, firstEvent });
  }

  static find(scenario, planner, seed) {
    return scenario && planner && scenario.episodes[planner.number].find((e) => e.seed === seed);
  }

  /** As text, since a seed may have more digits than a number holds. */
  get seed() {
    return String(BigInt(INDEX.firstSeed) + BigInt(this.scenario.seeds[this.place]));
  }

  get outcome() {
    return TEXTS[FACTS.outcome[this.row]];
  }

  get scene() {
    return this.scenario.isSet ? TEXTS[FACTS.scene[this.row]] : "";
  }

  get cause() {
    return TEXTS[FACTS.cause[this.row]];
  }

  get steps() {
    return FACTS.steps[this.row];
  }

  get duration() {
    return this.steps * this.scenario.dt;
  }

  get score() {
    return this.value("score");
  }

  get events() {
    return Array.from({ length: FACTS.events[this.row] }, (_, k) => {
      const [milliseconds, ...texts] = EVENTS.map((column) => column[this.firstEvent + k]);
      const [text, part, metric, otherId] = texts.map((index) => TEXTS[index]);
      return { number: k, time: milliseconds / 1000, text, part, metric, otherId };
    });
  }

  /** The parts that cost points, the dearest first. */
  get losses() {
    const losses = PARTS.map((part) => ({ part, points: this.value(part.metric) }));
    return losses.filter(({ points }) => points > 0).sort((a, b) => b.points - a.points);
  }

  /** Empty if no command can name its planner. */
  get command() {
    const [before, after] = this.scenario.commands[this.planner.number];
    return INDEX.commands[this.row] ?? (before && `${before} ${this.seed} ${after}`);
  }

  /** Those of the other planners on its seed, the highest score first. */
  get others() {
    const episodes = this.scenario.episodes.map((each) => each[this.place]);
    return episodes.filter((each) => each !== this).sort((a, b) => b.score - a.score);
  }

  /** NaN if it defines none. */
  value(name) {
    return VALUES.get(name)[this.row];
  }

  /** The gravest event that shows a reason, or else the part that cost the most. */
  eventFor(asked) {
    const reason = asked?.isFailure || asked?.part ? asked : this.losses[0]?.part;
    const metricOf = ({ outcome, metric }) => outcome || metric;
    const gravity = ({ metric }) =>
      REASONS.find((r) => metricOf(r) === metric)?.number ?? REASONS.length;
    const fits = ({ part, metric }) =>
      reason && (part === reason.part || metric === metricOf(reason));
    return this.events.filter(fits).sort((a, b) => gravity(a) - gravity(b))[0];
  }

  has(reason) {
    return Boolean(FACTS.reasons[this.row] & (1 << reason.number));
  }
}

function readEpisodes() {
  const episodes = [];
  let events = 0;
  for (const scenario of SCENARIOS) {
    scenario.seeds = readSeries(scenario.seeds);
    scenario.episodes = PLANNERS.map((planner) =>
      scenario.seeds.map((_, place) => {
        const episode = new Episode(episodes.length, scenario, planner, place, events);
        events += FACTS.events[episode.row];
        episodes.push(episode);
        return episode;
      }),
    );
  }
  for (const element of all("script[data-row]")) {
    const { row, stretch } = element.dataset;
    (episodes[row].replays ??= new Map()).set(stretch, element);
  }
  return episodes;
}

const EPISODES = readEpisodes();

/** The episodes of a scenario and a planner, either of which may be left open. */
function episodesOf(scenario, planner) {
  return EPISODES.filter(
    (each) => (!scenario || each.scenario === scenario) && (!planner || each.planner === planner),
  );
}

const CASES = INDEX.cases.map(([row, reason, stretch]) => {
  const episode = EPISODES[row];
  const hasReplay = Boolean(episode.replays?.has(stretch));
  return { episode, reason: REASONS[reason], stretch, hasReplay };
});
