// Puts the selected episode, and the one beside it, on the stage.

/** A picture and the figures written over it. */
class Screen {
  constructor({ episode, replay }, span) {
    const canvas = make("canvas", { role: "img", "aria-label": "The episode from above" });
    const namedIds = episode.events.filter((e) => replay.covers(e.time)).map((e) => e.otherId);
    this.replay = replay;
    this.picture = new Picture(canvas, replay, span, namedIds);
    this.motion = make("span.readout.motion");
    this.position = make("span.readout.position");
    this.ending = make(`span.readout.ending.outcome.${replay.outcome}`, {}, outcomeText(replay));
    const shape = replay.hasJunctions ? ".tall" : "";
    this.element = make(`div.screen${shape}`, {}, canvas, this.motion, this.position, this.ending);
  }

  show(time) {
    const { replay } = this;
    const scene = replay.sceneAt(time);
    const [x, y] = [replay.origin[0] + scene.ego.x, replay.origin[1] + scene.ego.y];
    this.picture.draw(scene);
    this.motion.textContent = `${scene.time.toFixed(1)} s · ${scene.speed.toFixed(1)} m/s`;
    this.position.textContent = `x ${x.toFixed(1)} · y ${y.toFixed(1)}`;
    this.ending.hidden = !replay.isAtEnd || scene.time < replay.end;
  }
}

/** Each has its `episode`, and a `replay` if the page holds one. */
function loadSides({ episode, beside, stretch }) {
  const load = async (each) => {
    const element = each.replays?.get(stretch);
    return { episode: each, replay: element && (await Replay.load(element)) };
  };
  return Promise.all([episode, beside].filter(Boolean).map(load));
}

function showHeadline({ episode }, event) {
  const where = [episode.scenario.short, episode.scene].filter(Boolean).join(" · ");
  const pace = `The pace was ${metricText(named(METRICS, "pace"), episode)}.`;
  const ending = `${outcomeText(episode)} after ${seconds(episode.duration)}. `;
  fill(
    byId("headline"),
    make("small", {}, make("bdi", {}, where), ` · seed ${episode.seed}`),
    make(
      "p",
      {},
      event
        ? [make("b", {}, `At ${seconds(event.time)}: `), event.text]
        : [ending, episode.cause || pace],
    ),
  );
}

function sideElement({ episode }, screen) {
  const why = FACTS.lostWorker[episode.row]
    ? "The planner hung or ended its process, so this episode has no replay."
    : `The report holds no replay of this.${episode.command && " The command below repeats it."}`;
  return make(
    "div.side",
    {},
    make("h3", {}, plannerName(episode.planner), outcomeMark(episode)),
    screen?.element ?? make("p.blank.note", {}, why),
  );
}

function showStage(selection, sides, view) {
  byId("episode").hidden = false;
  const replayed = sides.filter((side) => side.replay);
  const span = Math.min(...replayed.map((side) => side.replay.span));
  const screens = sides.map((side) => side.replay && new Screen(side, span));
  const event = selection.episode.eventFor(selection.chosen?.reason);
  showHeadline(selection, event);
  fill(
    byId("stage"),
    sides.map((side, k) => sideElement(side, screens[k])),
  );
  showAccounts(sides);
  player.load(replayed, screens.filter(Boolean), sides[0].replay && event, view);
}
