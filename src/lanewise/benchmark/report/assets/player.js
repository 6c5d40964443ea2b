// Plays the replays on the stage side by side, on one clock.

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** A picture and the figures written over it. */
class Screen {
  constructor(element, road, replay, span) {
    this.element = element;
    this.replay = replay;
    this.picture = new Picture(element.querySelector("canvas"), road, replay, span);
  }

  show(time) {
    const { element, replay } = this;
    const scene = replay.sceneAt(time);
    const [x, y] = [replay.origin[0] + scene.ego.x, replay.origin[1] + scene.ego.y];
    this.picture.draw(scene);
    element.querySelector(".motion").textContent =
      `${scene.time.toFixed(1)} s · ${scene.speed.toFixed(1)} m/s`;
    element.querySelector(".position").textContent = `x ${x.toFixed(1)} · y ${y.toFixed(1)}`;
    element.querySelector(".ending").hidden = scene.time < replay.end;
  }
}

class Player {
  #stage = byId("stage");
  #slider = byId("time");
  #screens = [];
  #time = 0;
  #end = 0;
  #isUntouched = true;
  #animation = null;
  #loads = 0;

  constructor() {
    byId("play").addEventListener("click", () => (this.#animation ? this.#pause() : this.#play()));
    this.#slider.addEventListener("input", () => {
      this.#pause();
      this.#seek(this.#slider.valueAsNumber);
    });
    new ResizeObserver(() => this.#draw()).observe(this.#stage);
  }

  /** Put a case's `sides` on the stage, at the moment at which the first one ends. */
  async load(sides) {
    const load = ++this.#loads;
    this.#pause();
    this.#stage.ariaBusy = true;
    const elements = all(".screen", sides);
    const replays = await Promise.all(elements.map((each) => Replay.load(each.dataset.replay)));
    const roads = await Promise.all(elements.map((each) => loadRoad(each.dataset.road)));
    if (load !== this.#loads) return; // another case was chosen meanwhile

    const span = Math.min(...replays.map((replay) => replay.span));
    this.#stage.replaceChildren(sides);
    this.#screens = elements.map((each, k) => new Screen(each, roads[k], replays[k], span));
    byId("controls").hidden = !replays.length;
    if (replays.length) {
      this.#slider.min = replays[0].start;
      this.#slider.max = this.#end = Math.max(...replays.map((replay) => replay.end));
      this.#seek(replays[0].end);
      this.#isUntouched = true;
    }
    this.#stage.ariaBusy = false;
  }

  #play() {
    if (this.#isUntouched || this.#time >= this.#end) this.#seek(Number(this.#slider.min));
    let before = null;
    const advance = (now) => {
      const seconds = (now - (before ?? now)) / 1000;
      before = now;
      this.#seek(this.#time + seconds * byId("pace").value);
      if (this.#time < this.#end) this.#animation = requestAnimationFrame(advance);
      else this.#pause();
    };
    this.#animation = requestAnimationFrame(advance);
    byId("play").textContent = "Pause";
  }

  #pause() {
    cancelAnimationFrame(this.#animation);
    this.#animation = null;
    byId("play").textContent = "Play";
  }

  #seek(time) {
    this.#isUntouched = false;
    this.#slider.value = this.#time = Math.min(time, this.#end);
    byId("clock").textContent = `${this.#time.toFixed(1)} / ${this.#end.toFixed(1)} s`;
    this.#draw();
  }

  #draw() {
    this.#screens.forEach((screen) => screen.show(this.#time));
  }
}
