// Draws a replay from above, with a camera that follows the ego.

const LEAD = 0.1; // of the picture's width, by which the camera looks ahead
const PLAN_WIDTH = 0.3; // m
const LETTER_WIDTH = 0.6; // of the font's size; a wider font is squeezed onto its sign

const rootStyle = getComputedStyle(document.documentElement);
const [GROUND, PLAN, CRASHED] = ["--ground", "--plan", "--crashed"].map((name) =>
  rootStyle.getPropertyValue(name),
);

class Picture {
  /** `span` is how many metres it shows from left to right. */
  constructor(canvas, road, replay, span) {
    Object.assign(this, { canvas, road, replay, span });
    this.context = canvas.getContext("2d");
    canvas.classList.toggle("tall", road.hasJunctions);
  }

  draw(scene) {
    const { context } = this;
    this.#clear();
    this.#follow(scene);
    this.#onRoad(() => this.road.shapes.forEach((shape) => this.#drawShape(shape)));
    context.globalAlpha = 0.75; // so that the lines show through
    this.replay.goal.forEach((shape) => this.#drawShape(shape));
    context.globalAlpha = 1;
    this.#onRoad(() => this.#drawSignals(scene));
    this.#drawPlan(scene);
    scene.vehicles.forEach((vehicle) => this.#drawVehicle(vehicle, vehicle === scene.ego));
  }

  get #scale() {
    return this.canvas.width / this.span;
  }

  #clear() {
    const { canvas, context } = this;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
    }
    context.resetTransform();
    context.lineJoin = "round";
    context.fillStyle = GROUND;
    context.fillRect(0, 0, width, height);
  }

  /** Among junctions north stays up. Elsewhere the picture turns, so the lane runs rightwards. */
  #follow({ ego, laneHeading }) {
    const { canvas, context } = this;
    context.translate(canvas.width / 2, canvas.height / 2);
    context.scale(this.#scale, -this.#scale);
    if (!this.road.hasJunctions) {
      context.translate(-LEAD * this.span, 0);
      context.rotate(-laneHeading);
    }
    context.translate(-ego.x, -ego.y);
  }

  /** Calls `draw` in the road's coordinates, whose origin is not the replay's. */
  #onRoad(draw) {
    const { context, road, replay } = this;
    context.save();
    context.translate(road.origin[0] - replay.origin[0], road.origin[1] - replay.origin[1]);
    draw();
    context.restore();
  }

  #drawSignals({ lights, laneHeading }) {
    const { housings, lamps, signs, hasJunctions } = this.road;
    housings.forEach((shape) => this.#drawShape(shape));
    lamps.forEach((lamp) => this.#drawShape({ ...lamp, color: lights[lamp.light] ?? lamp.color }));
    signs.forEach((sign) => this.#drawSign(sign, hasJunctions ? 0 : laneHeading));
  }

  #drawSign({ x, y, shapes, texts }, heading) {
    const { context } = this;
    context.save();
    context.translate(x, y);
    context.rotate(heading);
    shapes.forEach((shape) => this.#drawShape(shape));
    // Browsers round a font's size to pixels, so text is not set in metres.
    const scale = this.#scale;
    context.scale(1 / scale, -1 / scale);
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    for (const [text, right, up, color, metres] of texts) {
      const size = metres * scale;
      Object.assign(context, { fillStyle: color, font: `bold ${size}px sans-serif` });
      context.fillText(text, right * scale, -up * scale, LETTER_WIDTH * size * text.length);
    }
    context.restore();
  }

  #drawPlan({ ego, plan }) {
    const path = new Path2D();
    path.moveTo(ego.x, ego.y);
    plan.forEach(([x, y]) => path.lineTo(x, y));
    this.#drawShape({ path, color: PLAN, metres: PLAN_WIDTH, pixels: 2 });
  }

  #drawVehicle(vehicle, isEgo) {
    const { context } = this;
    const { color, shapes } = vehicle.figure;
    context.save();
    context.translate(vehicle.x, vehicle.y);
    context.rotate(vehicle.heading);
    context.globalAlpha = vehicle.isOnOtherLevel ? 0.3 : 1;
    // The ego keeps its colour, so that it is clear who hit whom.
    if (vehicle.hasCrashed && isEgo) this.#drawShape({ ...shapes[0], color: CRASHED, metres: 0.6 });
    for (const shape of shapes) {
      const isRed = vehicle.hasCrashed && !isEgo && shape.color === color;
      this.#drawShape(isRed ? { ...shape, color: CRASHED } : shape);
    }
    context.restore();
  }

  #drawShape({ path, color, metres, pixels }) {
    const { context } = this;
    if (metres) {
      context.strokeStyle = color;
      context.lineWidth = Math.max(metres, pixels / this.#scale);
      context.stroke(path);
    } else {
      context.fillStyle = color;
      context.fill(path, "evenodd");
    }
  }
}
