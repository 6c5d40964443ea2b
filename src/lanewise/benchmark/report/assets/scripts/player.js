// The clock that the screens and plots on the stage share, and its controls.

const LEAST_AFTERMATH = 6; // s
const STEP_KEYS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

class Player {
  #slider = byId("time");
  #displays = []; // screens and plots
  #steps = []; // the times of all frames, in order
  #time = 0;
  #eventTime = 0;
  #isUntouched = true;
  #animation = null;

  constructor() {
    const slider = this.#slider;
    byId("play").onclick = () => (this.#animation ? this.jump(this.#time) : this.#play());
    byId("step-back").onclick = () => this.jump(this.#stepped(-1));
    byId("step-on").onclick = () => this.jump(this.#stepped(1));
    byId("to-event").onclick = () => this.jump(this.#eventTime);
    byId("pace").onchange = ({ target }) => address.amend({ pace: target.value });
    // Browsers limit how often the address may change, so it waits for the end of a drag.
    slider.oninput = () => this.#hold(slider.valueAsNumber);
    slider.onchange = () => this.jump(slider.valueAsNumber);
    slider.onkeyup = ({ key }) => key in STEP_KEYS && this.jump(this.#time);
    slider.onkeydown = (event) => {
      if (!(event.key in STEP_KEYS) || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.#hold(this.#stepped(STEP_KEYS[event.key]));
    };
    new ResizeObserver(() => this.#draw()).observe(byId("stage"));
  }

  /** Shows the `sides` at the view's time, or else at that of their event. */
  load(sides, screens, event, view) {
    this.#pause();
    this.#displays = [];
    byId("player").hidden = !sides.length;
    if (!sides.length) return;
    const [{ replay: own }] = sides;
    // The other planner goes on for a while, but must not crowd the chosen one out of the plots.
    const last = own.end + Math.max(LEAST_AFTERMATH, (own.end - own.start) / 2);
    const isShown = (time) => time >= own.start && time <= last;
    const frames = sides.flatMap(({ replay }) => replay.times.filter(isShown));
    this.#steps = frames.sort((a, b) => a - b);
    const times = [own.start, frames.at(-1)];
    const marks = () => eventMarks(sides[0], times, event);
    const plots = QUANTITIES.map((quantity) => new Plot(quantity, sides, times, marks()));
    plots.forEach((plot) => this.#seekOnDrag(plot));
    fill(
      byId("signals"),
      plots.map((plot) => plot.element),
    );
    fill(byId("marks"), marks());
    [this.#slider.min, this.#slider.max] = times;
    this.#displays = [...screens, ...plots];
    this.#eventTime = event?.time ?? own.end;
    byId("pace").value = all("#pace option").some((o) => o.value === view.pace) ? view.pace : "1";
    const asked = parseFloat(view.t);
    this.#seek(Number.isNaN(asked) ? this.#eventTime : asked);
    this.#isUntouched = Number.isNaN(asked);
  }

  /** Stops at a time, which the address then holds. */
  jump(time) {
    this.#hold(time);
    address.amend({ t: Number(this.#time.toFixed(3)) });
  }

  #hold(time) {
    this.#pause();
    this.#seek(time);
  }

  #stepped(direction) {
    const isBeyond = (time) => direction * (time - this.#time) > INSTANT;
    return this.#steps[direction > 0 ? "find" : "findLast"](isBeyond) ?? this.#time;
  }

  #seekOnDrag(plot) {
    const { area } = plot;
    area.onpointerdown = ({ pointerId }) => area.setPointerCapture(pointerId);
    area.onpointerup = (event) => this.jump(plot.timeAt(event));
    area.onpointermove = (event) => {
      if (area.hasPointerCapture(event.pointerId)) this.#hold(plot.timeAt(event));
    };
  }

  #play() {
    const end = this.#steps.at(-1);
    if (this.#isUntouched || this.#time >= end) this.#seek(-Infinity);
    let before = null;
    const advance = (now) => {
      this.#seek(this.#time + ((now - (before ?? now)) / 1000) * byId("pace").value);
      before = now;
      if (this.#time < end) this.#animation = requestAnimationFrame(advance);
      else this.jump(end);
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
    const times = [this.#steps[0], this.#steps.at(-1)];
    this.#isUntouched = false;
    this.#slider.value = this.#time = Math.min(Math.max(time, times[0]), times[1]);
    this.#slider.ariaValueText = seconds(this.#time);
    byId("clock").textContent = `${this.#time.toFixed(1)} / ${times[1].toFixed(1)} s`;
    byId("signals").style.setProperty("--now", along(this.#time, times));
    this.#draw();
  }

  #draw() {
    this.#displays.forEach((display) => display.show(this.#time));
  }
}
