// Which episodes a view lists, and in what order.

const PAGE_SIZE = 20;

/** The changes to a view that take away the list's filters and order. */
const WHOLE_LIST = { only: null, show: null, find: null, sort: null, order: null, page: null };

const FILTERS = new Map([
  ["failed", (episode) => episode.outcome !== "success"],
  ["not_clean", (episode) => !episode.value("clean")],
  ["clean", (episode) => episode.value("clean")],
  ["replayed", (episode) => episode.replays],
  ...REASONS.map((reason) => [reason.name, (episode) => episode.has(reason)]),
]);

// The gravest outcome has the lowest number.
const OUTCOME_ORDER = ["collision", "offroad", "error", "timeout", "success"];

// A metric's name cannot have a "-", so a user's cannot take the place of these.
const SORT_KEYS = new Map([
  ...METRICS.map(({ name }) => [name, (episode) => episode.value(name)]),
  ["by-scenario", (episode) => episode.scenario.number],
  ["by-planner", (episode) => episode.planner.number],
  ["by-seed", (episode) => episode.scenario.seeds[episode.place]],
  ["by-outcome", (episode) => OUTCOME_ORDER.indexOf(episode.outcome)],
  ["by-duration", (episode) => episode.duration],
]);

/** Whether an episode has that seed, or has the text in its scene, cause or events. */
function mentioning(text) {
  const wanted = text.trim().toLowerCase();
  const fits = TEXTS.map((each) => each.toLowerCase().includes(wanted));
  const [, eventTexts] = EVENTS;
  return ({ row, seed, firstEvent, scenario }) =>
    seed === wanted ||
    fits[FACTS.cause[row]] ||
    (scenario.isSet && fits[FACTS.scene[row]]) ||
    eventTexts.subarray(firstEvent, firstEvent + FACTS.events[row]).some((index) => fits[index]);
}

/** Those without a value come last either way. */
function sorted(episodes, key, isDown) {
  const places = new Float64Array(EPISODES.length);
  for (const episode of episodes) {
    const value = key(episode);
    places[episode.row] = Number.isNaN(value) ? Infinity : isDown ? -value : value;
  }
  return episodes.sort((a, b) => places[a.row] - places[b.row] || a.score - b.score);
}

function listing(view, scenario) {
  const planner = named(PLANNERS, view.only);
  const show = FILTERS.has(view.show) ? view.show : "";
  const [sort, isDown] = [SORT_KEYS.has(view.sort) ? view.sort : "score", view.order === "down"];
  let episodes = episodesOf(scenario, planner);
  if (show) episodes = episodes.filter(FILTERS.get(show));
  if (view.find?.trim()) episodes = episodes.filter(mentioning(view.find));
  const pages = Math.max(Math.ceil(episodes.length / PAGE_SIZE), 1);
  const page = Math.min(Math.max(parseInt(view.page) || 1, 1), pages);
  const first = (page - 1) * PAGE_SIZE;
  const shown = sorted(episodes, SORT_KEYS.get(sort), isDown).slice(first, first + PAGE_SIZE);
  return { planner, show, sort, isDown, page, pages, first, shown, total: episodes.length };
}
