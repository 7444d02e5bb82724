// One tab: its panes, its sidebar and its keys.
import { byId, element } from "./dom.js";
import { Histogram } from "./levels.js";
import { Pane } from "./pane.js";

export const guideColours = { slice: "#5cc8ff", row: "#4fd18b", column: "#ffb02e" };

const directions = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Workspace {
  histogram = new Histogram();

  // `sidebar` gives the sections, from the histogram's. `keys` adds to those of every tab.
  constructor({ title, path, summary, layout = "three", panes, sidebar, keys = {} }) {
    Object.assign(this, { title, path, summary, panes, keys });
    this.stage = element("div", { className: `panes ${layout}` }, ...panes.map((pane) => pane.element));
    this.side = element("div", {}, ...sidebar(this.histogram.element));
    for (const pane of panes) {
      pane.element.addEventListener("pointerdown", () => this.#activate(pane));
      pane.addEventListener("enlarge", () => this.#enlarge(pane));
      pane.addEventListener("change", () => pane === this.active && this.#showActive());
    }
    this.#enlarge(panes[0]);
  }

  // Whether the key does anything.
  press({ key, shiftKey }) {
    const pane = this.active;
    const actions = {
      ArrowUp: () => pane.onStep(-1),
      ArrowDown: () => pane.onStep(1),
      PageUp: () => pane.onStep(-10),
      PageDown: () => pane.onStep(10),
      "+": () => pane.zoom(1.5),
      "=": () => pane.zoom(1.5),
      "-": () => pane.zoom(1 / 1.5),
      0: () => pane.zoom(0),
      "[": () => pane.levels.adjust(1 / 1.2, 0),
      "]": () => pane.levels.adjust(1.2, 0),
      ",": () => pane.levels.adjust(1, -0.05),
      ".": () => pane.levels.adjust(1, 0.05),
      a: () => pane.fitLevels(),
      e: () => pane.exportPng(),
      f: () => this.#enlarge(pane),
      g: () => this.#toggleGuides(),
      ...Object.fromEntries(this.panes.map((each, at) => [at + 1, () => this.#activate(each)])),
      ...this.keys,
    };
    const pan = () => pane.pan(directions[key].map((sign) => 60 * sign));
    const action = shiftKey && key in directions ? pan : actions[key.length === 1 ? key.toLowerCase() : key];
    action?.();
    return Boolean(action);
  }

  #toggleGuides() {
    Pane.showsGuides = !Pane.showsGuides;
    for (const pane of this.panes) pane.redraw();
  }

  #enlarge(pane) {
    for (const each of this.panes) each.element.classList.toggle("large", each === pane);
    this.#activate(pane);
  }

  #activate(pane) {
    this.active = pane;
    for (const each of this.panes) each.element.classList.toggle("active", each === pane);
    this.#showActive();
  }

  #showActive() {
    this.histogram.show(this.active);
    const { picture, title } = this.active;
    if (!picture || !this.stage.isConnected) return;
    const devices = picture.devices?.length ? ` on ${picture.devices.join(", ")}` : "";
    const size = `${picture.x.length} × ${picture.y.length}`;
    byId("timing").textContent = `${title}, ${size}, in ${Math.round(picture.milliseconds)} ms${devices}`;
  }
}
