// The choices above a replay: the planner, the reason, the case, and the planner beside it.

function reasonButton({ reason, cases, replayed, total }, isChosen) {
  const color = reason.isFailure ? reason.outcome || "lawful" : reason.name;
  return make(
    "button",
    {
      "aria-pressed": String(isChosen),
      "data-key": `reason ${reason.name}`,
      onclick: () => address.go(showing(cases[0].episode, cases[0])),
    },
    make(`span.outcome.${color}`, {}, reason.title),
    make("small", {}, `${replayed} of ${WHOLE.format(total)}`),
  );
}

function caseButton(shown, { chosen, scenario }) {
  const { episode, reason } = shown;
  return make(
    "button",
    {
      "aria-pressed": String(shown === chosen),
      "data-key": `case ${episode.row}`,
      onclick: () => address.go(showing(episode, shown)),
    },
    !scenario && [make("bdi", {}, episode.scenario.short), " · "],
    `seed ${episode.seed}`,
    reason.part && make("small", {}, ` \u2212${episode.value(reason.metric).toFixed(1)}`),
    reason.name === "score" && make("small", {}, ` ${fixed(episode.score, 1)}`),
  );
}

function listLink({ planner, group: { reason, total } }) {
  const changes = { ...WHOLE_LIST, only: planner.label };
  if (reason.isFailure || reason.part) changes.show = reason.name;
  if (reason.part) Object.assign(changes, { sort: reason.metric, order: "down" });
  return make(
    "button.link",
    { "data-key": "list", onclick: () => address.go(changes, "episodes") },
    total > 1 ? `List all ${WHOLE.format(total)}` : "List it",
  );
}

function besideOption(episode, stretch) {
  const { letter, short, label } = episode.planner;
  const remark = episode.replays?.has(stretch) ? "" : ", no replay";
  const text = `${letter} · ${short} (score ${fixed(episode.score, 0)}${remark})`;
  return make("option", { value: label }, text);
}

function showPickers(selection) {
  const { planner, groups, group, stretch, others, beside } = selection;
  byId("planner").value = planner.label;
  fill(
    byId("beside"),
    others.map((each) => besideOption(each, stretch)),
    make("option", { value: "" }, "Nobody"),
  );
  byId("beside").value = beside?.planner.label ?? "";
  byId("beside").parentElement.hidden = PLANNERS.length === 1;
  for (const [id, isFailure] of [
    ["failures", true],
    ["worst", false],
  ]) {
    const own = groups.filter(({ reason }) => reason.isFailure === isFailure);
    const buttons = own.map((each) => reasonButton(each, each === group));
    fill(byId(id), buttons.length ? buttons : make("span.note", {}, "None"));
  }
  const cases = group?.cases.map((each) => caseButton(each, selection));
  fill(byId("cases"), group ? [...cases, listLink(selection)] : []);
  byId("cases").parentElement.hidden = !group;
}

function connectPickers() {
  byId("planner").onchange = ({ target }) => address.go({ ...ANY_EPISODE, planner: target.value });
  byId("beside").onchange = ({ target }) => address.go({ beside: target.value });
}
