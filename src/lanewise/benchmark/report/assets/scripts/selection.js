// Which episode a view shows among the replays. What it leaves open falls to the gravest failure.

/** Failures first, the gravest of them in front, and then the parts that cost the most. */
function byGravity(a, b) {
  return a.reason.part && b.reason.part ? b.lost - a.lost : a.reason.number - b.reason.number;
}

/** For each reason that a planner gives: its cases, and in how many episodes it holds. */
function groupsOf(scenario, planner) {
  const episodes = episodesOf(scenario, planner);
  const own = CASES.filter(({ episode }) => episode.planner === planner).filter(
    ({ episode }) => !scenario || episode.scenario === scenario,
  );
  const groups = REASONS.map((reason) => {
    const lostIn = (episode) => (reason.part ? episode.value(reason.metric) : 100 - episode.score);
    const holding = episodes.filter((episode) => episode.has(reason));
    const cases = own.filter((each) => each.reason === reason);
    if (!reason.isFailure) cases.sort((a, b) => lostIn(b.episode) - lostIn(a.episode));
    const replayed = cases.filter((each) => each.hasReplay);
    return {
      reason,
      cases: replayed.length ? replayed : cases.slice(0, 1),
      replayed: replayed.length,
      total: holding.length,
      lost: holding.reduce((sum, episode) => sum + lostIn(episode), 0),
    };
  });
  return groups.filter((group) => group.cases.length).sort(byGravity);
}

function gravestPlanner(scenario) {
  const cases = CASES.filter(({ episode }) => !scenario || episode.scenario === scenario);
  // One failure that can be watched is worth more than a graver one that cannot.
  const watchable = cases.filter((each) => each.reason.isFailure && each.hasReplay);
  const [gravest] = (watchable.length ? watchable : cases).sort(
    (a, b) => a.reason.number - b.reason.number,
  );
  return gravest.episode.planner;
}

/** `scenario` is the page's, or undefined for all. */
function select(view, scenario) {
  const planner = named(PLANNERS, view.planner) ?? gravestPlanner(scenario);
  const groups = groupsOf(scenario, planner);
  const asked = Episode.find(scenario ?? named(SCENARIOS, view.in), planner, view.seed);
  const cases = groups.flatMap((group) => group.cases);
  const fitting = asked ? cases.filter((each) => each.episode === asked) : cases;
  const chosen = fitting.find((each) => each.reason.name === view.why) ?? fitting[0];
  const episode = asked ?? chosen.episode;
  const stretch = chosen?.stretch ?? episode.replays?.keys().next().value;
  const others = episode.others;
  // An empty `beside` stands for nobody.
  const beside =
    view.beside === ""
      ? undefined
      : (others.find((each) => each.planner.label === view.beside) ??
        others.find((each) => each.replays?.has(stretch)) ??
        others[0]);
  const group = groups.find((each) => each.reason === chosen?.reason);
  return { scenario, planner, groups, group, chosen, episode, stretch, others, beside };
}

/** The changes to a view that leave the episode open. */
const ANY_EPISODE = { why: null, in: null, seed: null, t: null, beside: null };

/** The changes to a view that show one episode. Who is beside it stays, if they can. */
function showing(episode, { reason, stretch } = {}) {
  const { scenario, beside } = address.view;
  const isThere = (each) => each.planner.label === beside && each.replays?.has(stretch);
  return {
    ...ANY_EPISODE,
    planner: episode.planner.label,
    why: reason?.name,
    in: named(SCENARIOS, scenario) || SCENARIOS.length === 1 ? null : episode.scenario.label,
    seed: episode.seed,
    beside: beside === "" || episode.others.some(isThere) ? beside : null,
  };
}
