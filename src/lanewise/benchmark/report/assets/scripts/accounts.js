// What happened in the episodes on the stage, in words and figures.

function eventItem(event, replay) {
  const onclick = () => player.jump(event.time);
  return make(
    "li",
    {},
    replay?.covers(event.time)
      ? make("button.link.number", { onclick, title: "Go to this moment" }, seconds(event.time))
      : make("span.number.note", {}, seconds(event.time)),
    make(`span.outcome.${event.part}`, {}, named(PARTS, event.part).title),
    make("span", {}, event.text),
  );
}

function remarkOn({ episode, replay }) {
  if (!replay) return null;
  const isOtherScore = Math.abs(replay.score - episode.score) > 0.01;
  if (replay.outcome !== episode.outcome || replay.steps !== episode.steps || isOtherScore) {
    const text = "This replay went otherwise than the measured episode, which the text describes";
    return make("p.warning", {}, `${text}: the planner is not deterministic.`);
  }
  const { start, times, isAtEnd } = replay;
  const stride = Math.round((times[1] - start) / episode.scenario.dt);
  const remarks = [
    (start > 0 || !isAtEnd) &&
      `The replay shows a part of the episode's ${seconds(episode.duration)}.`,
    times.length > 2 && stride > 1 && `The replay holds one step in ${stride}.`,
  ].filter(Boolean);
  return remarks.length ? make("p.note", {}, remarks.join(" ")) : null;
}

function account(side) {
  const { episode, replay } = side;
  const losses = episode.losses.map(({ part, points: lost }) =>
    make(`span.outcome.${part.name}`, {}, `${part.title} cost ${points(lost)}`),
  );
  return make(
    "div.account",
    {},
    make("h4", {}, plannerName(episode.planner), ` scores ${fixed(episode.score, 1)}`),
    lossBar(episode),
    make("p.legend", {}, losses.length ? losses : "No points lost"),
    make(
      "ol.events",
      {},
      episode.events.map((event) => eventItem(event, replay)),
    ),
    episode.cause && make("pre.cause", {}, episode.cause),
    remarkOn(side),
    commandBox(episode),
  );
}

function showAccounts(sides) {
  const episodes = sides.map((side) => side.episode);
  const heads = episodes.map(({ planner }) => make("th.number", {}, badge(planner)));
  const rows = METRICS.filter((metric) => metric.group !== "score").map((metric) =>
    make(
      "tr",
      {},
      make("th", { scope: "row" }, metric.title, metric.bound && make("small", {}, metric.bound)),
      episodes.map((episode) => make("td.number", {}, metricText(metric, episode))),
    ),
  );
  fill(byId("accounts"), sides.map(account));
  fill(byId("episode-metrics"), make("tr", {}, make("th", {}, "Metric"), heads), rows);
}
