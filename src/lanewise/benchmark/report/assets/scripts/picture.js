// Draws a replay from above, with a camera that follows the ego.

const LEAD = 0.1; // of the picture's width, by which the camera looks ahead
const PLAN_WIDTH = 0.3; // m
const LETTER_WIDTH = 0.6; // of the font's size; a wider font is squeezed onto its sign
const FRAME_MARGIN = 0.7; // m around a road user that an event names
const { colors: COLORS } = INDEX;

class Picture {
  /** It shows `span` metres from left to right, and labels the road users with `namedIds`. */
  constructor(canvas, replay, span, namedIds) {
    Object.assign(this, { canvas, replay, span, namedIds });
    this.context = canvas.getContext("2d");
    this.way = new Path2D();
    replay.times.map((_, k) => replay.ego.at(k)).forEach(({ x, y }) => this.way.lineTo(x, y));
  }

  draw(scene) {
    // Among junctions north stays up. Elsewhere the picture turns, so the lane runs rightwards.
    const heading = this.replay.hasJunctions ? 0 : scene.laneHeading;
    this.#clear();
    this.#follow(scene.ego, heading);
    this.replay.road[0]?.layers.forEach((_, layer) =>
      this.#inEachSquare(({ layers }) => this.#drawShape(layers[layer])),
    );
    this.#translucent(0.75, this.replay.goal); // so that the lines show through
    this.#translucent(0.45, [{ path: this.way, color: COLORS.ego, metres: 0.15, pixels: 1 }]);
    this.#drawSignals(scene.lights, heading);
    this.#drawPlan(scene);
    scene.others.forEach((each) => this.#drawRoadUser(each, false));
    this.#drawRoadUser(scene.ego, true);
    const named = scene.others.filter(({ id }) => this.namedIds.includes(id));
    named.forEach((each) => this.#drawLabel(each, heading));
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
    Object.assign(context, { lineJoin: "round", textAlign: "center", textBaseline: "middle" });
    context.fillStyle = COLORS.ground;
    context.fillRect(0, 0, width, height);
  }

  #follow(ego, heading) {
    const { canvas, context } = this;
    context.translate(canvas.width / 2, canvas.height / 2);
    context.scale(this.#scale, -this.#scale);
    if (!this.replay.hasJunctions) context.translate(-LEAD * this.span, 0);
    context.rotate(-heading);
    context.translate(-ego.x, -ego.y);
  }

  /** Calls `draw` with the origin at a point, and x along a heading. */
  #at(x, y, heading, draw) {
    const { context } = this;
    context.save();
    context.translate(x, y);
    context.rotate(heading);
    draw();
    context.restore();
  }

  #inEachSquare(draw) {
    const [x, y] = this.replay.origin;
    for (const square of this.replay.road) {
      this.#at(square.origin[0] - x, square.origin[1] - y, 0, () => draw(square));
    }
  }

  #drawSignals(lights, heading) {
    this.#inEachSquare(({ housings }) => housings.forEach((shape) => this.#drawShape(shape)));
    this.#inEachSquare(({ lamps, signs }) => {
      lamps.forEach((lamp) => this.#drawShape({ ...lamp, color: lights[lamp.light] }));
      signs.forEach((sign) => this.#at(sign.x, sign.y, heading, () => this.#drawSign(sign)));
    });
  }

  #drawSign({ shapes, texts }) {
    const { context } = this;
    shapes.forEach((shape) => this.#drawShape(shape));
    // Browsers round a font's size to pixels, so text is not set in metres.
    const scale = this.#scale;
    context.scale(1 / scale, -1 / scale);
    for (const [text, right, up, color, metres] of texts) {
      const size = metres * scale;
      Object.assign(context, { fillStyle: color, font: `bold ${size}px sans-serif` });
      context.fillText(text, right * scale, -up * scale, LETTER_WIDTH * size * text.length);
    }
  }

  #drawPlan({ ego, plan }) {
    const path = new Path2D();
    path.moveTo(ego.x, ego.y);
    plan.forEach(([x, y]) => path.lineTo(x, y));
    this.#drawShape({ path, color: COLORS.plan, metres: PLAN_WIDTH, pixels: 2 });
  }

  #drawRoadUser({ x, y, heading, figure, hasCrashed, isOnOtherLevel }, isEgo) {
    const red = { color: COLORS.crashed };
    const reddened = (shape) => (shape.color === figure.color ? { ...shape, ...red } : shape);
    let { shapes } = figure;
    // The ego keeps its colour, so that it is clear who hit whom.
    if (hasCrashed && isEgo) shapes = [{ ...shapes[0], ...red, metres: 0.6 }, ...shapes];
    else if (hasCrashed) shapes = shapes.map(reddened);
    this.#at(x, y, heading, () => this.#translucent(isOnOtherLevel ? 0.3 : 1, shapes));
  }

  #drawLabel({ id, x, y, heading, figure }, upright) {
    const { context } = this;
    const [length, width, overhang] = figure.body;
    const [long, wide] = [length + 2 * FRAME_MARGIN, width + 2 * FRAME_MARGIN];
    const path = new Path2D();
    path.rect(-long / 2, -wide / 2, long, wide);
    const askew = heading - upright;
    const above = (Math.abs(Math.sin(askew)) * long + Math.abs(Math.cos(askew)) * wide) / 2;
    const middle = length / 2 - overhang;
    this.#at(x + middle * Math.cos(heading), y + middle * Math.sin(heading), heading, () => {
      this.#drawShape({ path, color: COLORS.paper, metres: 0.12, pixels: devicePixelRatio });
      context.rotate(-askew);
      context.translate(0, above);
      context.scale(devicePixelRatio / this.#scale, -devicePixelRatio / this.#scale);
      Object.assign(context, { fillStyle: COLORS.paper, strokeStyle: COLORS.ink, lineWidth: 3 });
      context.font = "bold 12px sans-serif";
      context.strokeText(id, 0, -8);
      context.fillText(id, 0, -8);
    });
  }

  #translucent(opacity, shapes) {
    this.context.globalAlpha = opacity;
    shapes.forEach((shape) => this.#drawShape(shape));
    this.context.globalAlpha = 1;
  }

  #drawShape({ path, color, metres, pixels = 0 }) {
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
