// A scan: the live slice, a projection and a sinogram.
import { call } from "./api.js";
import { choice, field, Slider } from "./controls.js";
import { button, clamp, factList, note, numberText, row, section, warningList } from "./dom.js";
import { Pane } from "./pane.js";
import { RunSection } from "./run.js";
import { guideColours, Workspace } from "./workspace.js";

// The slider's left end is off, and the rest runs from 1 to 10,000.
const ratios = {
  valueAt: (position) => (position < 0 ? 0 : Number((10 ** position).toPrecision(2))),
  positionOf: (value) => (value > 0 ? Math.max(Math.log10(value), 0) : -1),
  limit: (value) => Math.max(value, 0),
  textOf: (value) => value || "off",
};

class ScanTab {
  #chosen = {}; // The options that the page has set, by their flags.
  #warnings = warningList();
  #found = note();
  #centerWarnings = [];
  #find = button("Find centre", () => this.findCenter());

  constructor(scan, onVolume) {
    const [views, rows, columns] = scan.shape;
    this.scan = scan;
    const onChange = () => this.#refresh();
    const index = (label, count) => new Slider({ label, min: 0, max: count - 1, value: count >> 1, onChange });
    this.view = index("View", views);
    this.row = index("Row", rows);
    this.slice = scan.isCone ? index("Slice", scan.slices) : this.row;
    this.center = new Slider({
      label: "Centre",
      title: "The rotation axis, as a detector column",
      min: 0,
      max: columns - 1,
      step: 0.01,
      value: Number((scan.center ?? (columns - 1) / 2).toFixed(2)),
      onChange: () => this.#moveCenter(),
    });
    this.fine = this.#fineSlider();
    this.run = new RunSection(scan, () => this.#chosen, onVolume);
    this.panes = this.#makePanes();
    this.panes[0].addEventListener("change", () => this.#showWarnings());
    if (scan.center === null) this.findCenter();
  }

  async findCenter() {
    Object.assign(this.#find, { disabled: true, textContent: "Searching…" });
    try {
      const { center, summary, warnings } = await call("POST", "center", this.#corrections());
      this.#centerWarnings = warnings;
      this.center.set(center);
      Object.assign(this.#found, { textContent: summary, className: "note" });
    } catch (error) {
      if (!this.#hasCenter()) this.center.move(0);
      Object.assign(this.#found, { textContent: error.message, className: "note failed" });
    }
    Object.assign(this.#find, { disabled: false, textContent: "Find centre" });
  }

  sections(display) {
    const { settings, isCone, facts } = this.scan;
    const setter = (name) => (value) => this.#choose(name, value);
    const ratio = new Slider({
      label: "δ/β",
      title: settings["delta-beta"].help,
      min: -0.2,
      max: 4,
      step: 0.02,
      value: Number(settings["delta-beta"].value),
      scale: ratios,
      onChange: () => {
        beam.hidden = !ratio.value;
        this.#choose("delta-beta", ratio.value || "");
      },
    });
    const given = (label, name, placeholder) =>
      field(label, { value: settings[name].value ?? "", title: settings[name].help, placeholder }, (text) => {
        this.#choose(name, text || undefined);
      }).element;
    const beam = row(given("Energy", "energy", "as 25keV"), given("Distance", "distance", "as 100mm"));
    if (!isCone) beam.append(given("Pixel", "pixel-size", "as 1.2um"));
    beam.hidden = !ratio.value;
    const positions = [...new Set([this.slice, this.row, this.view])].map((slider) => slider.element);
    const [filter, stripes] = [["Filter", "filter"], ["Stripes", "stripes"]].map(([label, name]) =>
      choice(label, settings[name], setter(name)));
    return [
      section("Position", ...positions),
      section("Rotation axis", this.center.element, this.fine.element, this.#find, this.#found),
      section("Reconstruction", filter, stripes, ratio.element, beam, this.#warnings),
      display,
      factList("Scan", facts, false),
      this.run.element,
    ];
  }

  // A pixel of the main slider spans many columns. This one moves the centre by up to 10 from where it was last set.
  #fineSlider() {
    const scale = {
      valueAt: Number,
      positionOf: Number,
      limit: (value) => clamp(Number(value.toFixed(2)), -10, 10),
      textOf: (value) => (value > 0 ? `+${value}` : value),
    };
    const onChange = () => {
      this.center.show(this.center.scale.limit(this.coarse + this.fine.value));
      this.#choose("center", this.center.value);
    };
    this.coarse = this.center.value;
    return new Slider({ label: "Fine", min: -10, max: 10, step: 0.05, value: 0, scale, onChange });
  }

  #moveCenter() {
    this.coarse = this.center.value;
    this.fine.show(0);
    this.#choose("center", this.center.value);
  }

  #hasCenter() {
    return "--center" in this.#chosen || this.scan.center !== null;
  }

  #corrections() {
    const { "--center": center, "--filter": filter, ...corrections } = this.#chosen;
    return corrections;
  }

  #choose(name, value) {
    if (value === undefined) delete this.#chosen[`--${name}`];
    else this.#chosen[`--${name}`] = value;
    this.run.changed();
    this.#refresh();
  }

  #refresh() {
    for (const pane of this.panes) pane.refresh();
  }

  #showWarnings() {
    this.#warnings.show([...this.scan.warnings, ...this.#centerWarnings, ...(this.panes[0].picture?.warnings ?? [])]);
  }

  #makePanes() {
    const { scan, view, slice, center } = this;
    const [, rows, columns] = scan.shape;
    const scene = (query) => JSON.stringify([query.at, query["--filter"], query["--delta-beta"]]);
    const angle = () => (scan.angles.length ? ` · ${numberText(scan.angles[view.value])}°` : "");
    const axis = (pane) => ({ x: center.value * (pane.camera.size[0] / columns), colour: guideColours.column });
    const live = new Pane({
      title: "Slice",
      query: () => this.#hasCenter() && { of: "slice", at: slice.value, ...this.#chosen },
      caption: () => `${scan.isCone ? "slice" : "row"} ${slice.value} · centre ${center.value.toFixed(2)}`,
      scene,
      onStep: (by) => slice.move(by),
    });
    const projection = new Pane({
      title: "Projection",
      query: () => ({ of: "projection", at: view.value }),
      caption: () => `view ${view.value}${angle()}`,
      aspect: rows * 16 < columns ? null : 1,
      pixelSize: scan.pixelSize,
      hasScaleBar: !scan.isCone,
      axes: ["column", "row"],
      guides: () => [axis(projection), { y: this.row.value, colour: guideColours.slice }],
      onPick: (_, y) => this.row.set(y),
      onStep: (by) => view.move(by),
    });
    const sinogram = new Pane({
      title: "Sinogram",
      query: () => ({ of: "sinogram", at: this.row.value, ...this.#corrections() }),
      caption: () => `row ${this.row.value}`,
      aspect: null,
      hasScaleBar: false,
      axes: ["column", "view"],
      guides: () => [axis(sinogram), { y: view.value, colour: guideColours.row }],
      scene,
      onPick: (_, y) => view.set(y),
      onStep: (by) => this.row.move(by),
    });
    return [live, projection, sinogram];
  }
}

export function scanWorkspace(path, scan, onVolume) {
  const tab = new ScanTab(scan, onVolume);
  const [views, rows, columns] = scan.shape;
  return new Workspace({
    title: "Scan",
    path,
    summary: `${views} views of ${columns} × ${rows} · ${scan.isCone ? "cone" : "parallel"} beam`,
    panes: tab.panes,
    sidebar: (display) => tab.sections(display),
    keys: { ArrowLeft: () => tab.center.move(-0.5), ArrowRight: () => tab.center.move(0.5), c: () => tab.findCenter() },
  });
}
