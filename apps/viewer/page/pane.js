// One plane, with zoom, pan and the value under the cursor. It sends `change` when its picture or window has changed.
import { areSame, Lane } from "./api.js";
import { Camera } from "./camera.js";
import { paint } from "./colours.js";
import { button, byId, contextOf, element, numberText, onDrag } from "./dom.js";
import { Levels, sortedSample } from "./levels.js";
import { drawColourBar, drawLine, drawPlot, drawScaleBar, plotMargin } from "./overlays.js";

const defaults = {
  title: "",
  query: null, // Gives the request for the plane, or nothing while it cannot be made.
  caption: () => "",
  aspect: 1,
  pixelSize: null,
  unit: "",
  hasScaleBar: true,
  hasColourBar: false,
  isPlot: false,
  axes: ["x", "y"],
  firstRow: 0,
  guides: () => [], // Each has `x` or `y`, in pixel indices, and `colour`.
  scene: () => "", // An automatic window is fitted again when this changes. Null leaves that to another pane.
  onPick: () => {},
  onStep: () => {},
};

export class Pane extends EventTarget {
  static showsGuides = true;
  picture = null;
  #canvas = element("canvas");
  #bitmap = element("canvas");
  #caption = element("span");
  #problem = element("p", { className: "problem", role: "alert", hidden: true });
  #isPainted = false;
  #frame = 0;
  #sample = null;
  #scene = null;
  #cursor = null;
  #probed = null;

  #lane = new Lane({
    onPicture: (picture) => this.#take(picture),
    onError: (error) => this.#fail(error),
    onBusy: (isBusy) => (this.element.ariaBusy = isBusy),
  });

  #probe = new Lane({
    onPicture: (picture) => {
      this.#probed = picture;
      this.#showReadout();
    },
    onError: () => {},
  });

  constructor(settings) {
    super();
    Object.assign(this, defaults, { levels: new Levels() }, settings);
    this.camera = new Camera(this.aspect);
    this.camera.inset = this.isPlot ? plotMargin : 0;
    const bar = element(
      "div",
      { className: "bar" },
      element("h2", {}, this.title, this.#caption),
      button("Enlarge", () => this.dispatchEvent(new Event("enlarge")), { className: "quiet enlarge" }),
      button("Fit", () => this.zoom(0), { className: "quiet" }),
      button("PNG", () => this.exportPng(), { className: "quiet", title: "Export what this pane shows" }),
    );
    this.element = element("section", { className: "pane", ariaLabel: this.title, ariaBusy: true });
    this.element.append(bar, this.#canvas, this.#problem);
    this.levels.addEventListener("change", () => this.#repaint());
    new ResizeObserver(() => this.refresh()).observe(this.#canvas);
    this.#watchPointer();
  }

  // Asks for what should now show.
  refresh() {
    if (this.#canvas.clientWidth === 0) return;
    this.camera.room = [this.#canvas.clientWidth - this.camera.inset, this.#canvas.clientHeight];
    if (this.camera.size) this.camera.pan([0, 0]);
    this.#caption.textContent = this.caption();
    const query = this.query();
    if (query) this.#lane.want({ ...query, ...this.camera.cutout() });
    this.redraw();
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw(Pane.showsGuides);
    });
  }

  zoom(factor, place) {
    if (this.picture) this.camera.zoomBy(factor, place);
    this.refresh();
  }

  pan(by, from) {
    if (this.picture) this.camera.pan(by, from);
    this.refresh();
  }

  sample() {
    return (this.#sample ??= sortedSample(this.picture.values));
  }

  fitLevels() {
    if (this.picture) this.levels.fit(this.sample());
  }

  exportPng() {
    this.#draw(false);
    const words = `${byId("name").textContent.replace(/\.\w+$/, "")} ${this.title} ${this.caption()}`;
    this.#canvas.toBlob((blob) => {
      const href = URL.createObjectURL(blob);
      element("a", { href, download: `${words.trim().replace(/[^\p{L}\p{N}.-]+/gu, "_")}.png` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 10000);
    });
    this.redraw();
  }

  #watchPointer() {
    const placeOf = (event) => [event.offsetX, event.offsetY];
    const drag = (press) => {
      const [{ middle }, { low, high }] = [this.camera, this.levels];
      if (press.button === 2) return (x, y) => this.levels.adjust(Math.exp(x / 200), y / 300, { low, high });
      return (x, y) => this.pan([x, y], middle);
    };
    onDrag(this.#canvas, drag, (press) => {
      const pixel = this.camera.pixelAt(placeOf(press));
      if (pixel) this.onPick(...pixel);
    });
    this.#canvas.oncontextmenu = (event) => event.preventDefault();
    this.#canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / (event.deltaMode === 0 ? 500 : 15)), placeOf(event));
    };
    this.#canvas.addEventListener("pointermove", (event) => this.#point(placeOf(event)));
    this.#canvas.onpointerleave = () => {
      this.#cursor = null;
      byId("readout").textContent = "";
    };
  }

  #take(picture) {
    this.picture = picture;
    this.#sample = null;
    this.#problem.hidden = true;
    this.camera.size = [picture.x.length, picture.y.length];
    const scene = this.scene(picture.query);
    if (scene !== this.#scene && scene !== null && this.levels.isAutomatic) this.fitLevels();
    this.#scene = scene;
    this.#repaint();
    this.#point(this.#cursor);
    this.refresh();
  }

  // The old picture goes, so that it is not taken for the answer.
  #fail(error) {
    this.picture = null;
    Object.assign(this.#problem, { textContent: error.message, hidden: false });
    this.redraw();
  }

  #repaint() {
    this.#isPainted = false;
    this.redraw();
    this.dispatchEvent(new Event("change"));
  }

  // A picture that is scaled down holds means, so the pixel's own value is fetched.
  #point(place) {
    this.#cursor = place;
    const pixel = place && this.picture && this.camera.pixelAt(place);
    if (pixel && this.picture.x.step * this.picture.y.step > 1 && this.element.ariaBusy !== "true") {
      this.#probe.want(this.#queryFor(pixel));
    }
    this.#showReadout();
  }

  #queryFor([left, top]) {
    return { ...this.picture.query, left, top, right: left + 1, bottom: top + 1, width: 1, height: 1 };
  }

  #showReadout() {
    if (!this.#cursor) return;
    const pixel = this.picture && this.camera.pixelAt(this.#cursor);
    if (!pixel) return void (byId("readout").textContent = "");
    const { x, y, values } = this.picture;
    const [column, row] = [x, y].map((span, axis) => Math.floor((pixel[axis] - span.begin) / span.step));
    const shown = column >= 0 && column < x.pixels ? values[row * x.pixels + column] : undefined;
    const isProbed = this.#probed && areSame(this.#probed.query, this.#queryFor(pixel));
    const number = isProbed ? this.#probed.values[0] : shown;
    const sign = isProbed || x.step * y.step === 1 ? "=" : "≈";
    const value = number === undefined ? "…" : `${sign} ${numberText(number, 6)}`;
    const place = [pixel[0], pixel[1] + this.firstRow];
    const where = this.axes.map((name, axis) => `${name} ${place[axis]}`).join("   ");
    byId("readout").textContent = `${where}   value ${value} ${this.picture.unit || this.unit}`.trim();
  }

  #draw(withGuides) {
    const context = contextOf(this.#canvas);
    const box = { width: this.#canvas.clientWidth, height: this.#canvas.clientHeight };
    context.fillStyle = "#05070a";
    context.fillRect(0, 0, box.width, box.height);
    if (!this.picture) return;
    const { camera, picture, levels } = this;
    if (this.isPlot) return drawPlot(context, box, picture, (column) => camera.toPane([column, 0])[0], levels);
    this.#drawPicture(context);
    for (const { x, y, colour } of withGuides ? this.guides() : []) {
      const ends = [[0, 0], camera.size].map(([left, top]) => (x === undefined ? [left, y + 0.5] : [x + 0.5, top]));
      drawLine(context, ...ends.map((point) => camera.toPane(point)), colour, [6, 4]);
    }
    if (this.hasScaleBar) drawScaleBar(context, box, camera.scale()[0], picture.pixelSize ?? this.pixelSize);
    if (this.hasColourBar) drawColourBar(context, box, levels);
  }

  #drawPicture(context) {
    const { x, y, values } = this.picture;
    if (!this.#isPainted) paint(this.#bitmap, values, x.pixels, this.levels);
    this.#isPainted = true;
    const [left, top] = this.camera.toPane([x.begin, y.begin]);
    const [right, bottom] = this.camera.toPane([x.end, y.end]);
    const [across, down] = this.camera.scale();
    context.imageSmoothingEnabled = Math.max(across * x.step, down * y.step) < 3;
    const [width, height] = [x, y].map((span) => (span.end - span.begin) / span.step);
    context.drawImage(this.#bitmap, 0, 0, width, height, left, top, right - left, bottom - top);
  }
}
