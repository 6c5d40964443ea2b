// The list of episodes, and its controls.

const LISTED_METRICS = ["min_headway"]; // beside the one that the list is sorted by

function heading(title, key, { sort, isDown }, style = "") {
  const order = key === sort && !isDown ? "down" : null;
  const onclick = () => address.go({ sort: key, order, page: null });
  return make(
    `th${style}`,
    { "aria-sort": key === sort && (isDown ? "descending" : "ascending") },
    make("button", { onclick, "data-key": `sort ${key}` }, title),
  );
}

/** The cause of an error, or the event behind the list's filter, or that which cost the most. */
function summaryOf(episode, reason) {
  const event = episode.eventFor(reason) ?? episode.events[0];
  return episode.cause || (event ? `${seconds(event.time)}: ${event.text}` : "");
}

function episodeRows(episode, { scenario, metrics, reason, sort }) {
  const text = summaryOf(episode, reason);
  const open = () => address.go(showing(episode, { reason }), "replays");
  const commandButton = {
    "data-fold": `episode-${episode.row}`,
    "data-key": `fold ${episode.row}`,
  };
  const cells = [
    make("td.who", {}, plannerName(episode.planner)),
    !scenario && make("td.where", {}, make("bdi", {}, episode.scenario.short)),
    make(
      "td.seed.number",
      {},
      episode.seed,
      episode.scene && make("small", {}, make("bdi", {}, episode.scene)),
    ),
    make("td.end", {}, outcomeMark(episode)),
    make("td.points.number", {}, fixed(episode.score, 1)),
    make("td.bar", {}, lossBar(episode)),
    make(
      "td.number.figure",
      { "data-title": sort === "by-duration" && "Duration" },
      seconds(episode.duration),
    ),
    metrics.map((metric) =>
      make(
        "td.number.figure",
        { "data-title": metric.name === sort && metric.title },
        metricText(metric, episode),
      ),
    ),
    make("td.what", { title: text }, make("span", {}, text)),
    make(
      "td.actions",
      {},
      make("button.link", { onclick: open }, episode.replays ? "Replay" : "Details"),
      make("button.link", commandButton, "Command"),
    ),
  ]
    .flat()
    .filter(Boolean);
  const command = make("td", { colspan: cells.length }, commandBox(episode));
  return make("tbody", {}, make("tr.episode-row", {}, cells), make("tr.revealed", {}, command));
}

function pageButton(title, page, { page: present, pages }) {
  const isUseless = page === present || page < 1 || page > pages;
  const onclick = () => isUseless || address.go({ page });
  // One that was really disabled would drop the focus.
  return make("button", { onclick, "data-key": title, "aria-disabled": isUseless }, title);
}

function showList(view, scenario) {
  const list = listing(view, scenario);
  const { sort, page, pages, first, shown, total } = list;
  const names = new Set([...LISTED_METRICS, sort]);
  const metrics = METRICS.filter(({ name }) => names.has(name) && name !== "score");
  const headings = [
    heading("Planner", "by-planner", list),
    !scenario && heading("Scenario", "by-scenario", list),
    heading("Seed", "by-seed", list, ".number"),
    heading("Outcome", "by-outcome", list),
    heading("Score", "score", list, ".number"),
    make("th", {}, "Points lost"),
    heading("Duration", "by-duration", list, ".number.figure"),
    ...metrics.map((metric) => heading(metric.title, metric.name, list, ".number")),
    make("th.what", {}, "What happened"),
    make("td"),
  ];
  const columns = { scenario, metrics, sort, reason: named(REASONS, list.show) };
  const rows = shown.map((episode) => episodeRows(episode, columns));
  fill(byId("list"), make("thead", {}, make("tr", {}, headings)), rows);

  const range = `${WHOLE.format(first + 1)} to ${WHOLE.format(first + shown.length)}`;
  byId("listed").textContent = total
    ? `${range} of ${count(total, "episode")}`
    : "No episode fits.";
  const targets = { First: 1, Previous: page - 1, Next: page + 1, Last: pages };
  const buttons = Object.entries(targets).map(([title, to]) => pageButton(title, to, list));
  fill(byId("pages"), pages > 1 ? buttons : []);
  byId("only").value = list.planner?.label ?? "";
  byId("show").value = list.show;
  byId("sort").value = sort;
  byId("order").value = list.isDown ? "down" : "";
  if (byId("find").value !== (view.find ?? "")) byId("find").value = view.find ?? "";
}

function connectList() {
  for (const field of ["only", "show", "sort", "order"]) {
    byId(field).onchange = ({ target }) =>
      address.go({ [field]: target.value || null, page: null });
  }
  byId("find").oninput = ({ target }) => {
    const changes = { find: target.value || null, page: null };
    // Back undoes a search, and not each letter of it.
    if (!address.view.find) return address.go(changes);
    address.amend(changes);
    showView(address.view);
  };
}
