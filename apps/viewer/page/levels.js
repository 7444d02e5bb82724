// Window and level, and the histogram that sets them.
import { colourMaps, drawRamp } from "./colours.js";
import { field, menu } from "./controls.js";
import { button, contextOf, element, numberText, onDrag, row, section } from "./dom.js";

// An even sample of the finite values, in order.
export function sortedSample(values) {
  const stride = Math.floor(values.length / 60000) | 1;
  const sample = new Float32Array(Math.ceil(values.length / stride));
  for (let at = 0; at < sample.length; ++at) sample[at] = values[at * stride];
  return sample.filter(Number.isFinite).sort();
}

function rangeWithout(sample, share) {
  if (sample.length === 0) return [0, 1];
  const skipped = Math.floor(share * sample.length);
  const [low, high] = [sample[skipped], sample.at(-1 - skipped)];
  if (high > low) return [low, high];
  return skipped > 0 ? rangeWithout(sample, 0) : [low, low + (Math.abs(low) || 1)];
}

// Panes that share one get its `change` events.
export class Levels extends EventTarget {
  low = 0;
  high = 1;
  isAutomatic = true;

  constructor(colours = "grey") {
    super();
    this.colours = colours;
  }

  update(values) {
    Object.assign(this, values);
    this.dispatchEvent(new Event("change"));
  }

  set(low, high) {
    this.update(high > low && Number.isFinite(high - low) ? { low, high, isAutomatic: false } : {});
  }

  // Scales the window, and moves it by a share of its width.
  adjust(scale, shift, { low, high } = this) {
    const middle = (low + high) / 2 + shift * (high - low);
    const half = (scale * (high - low)) / 2;
    this.set(middle - half, middle + half);
  }

  fit(sample) {
    const [low, high] = rangeWithout(sample, 0.002);
    const reach = Math.max(-low, high);
    this.update({ ...(this.colours === "signed" ? { low: -reach, high: reach } : { low, high }), isAutomatic: true });
  }
}

export class Histogram {
  static margin = 8;
  #canvas = element("canvas", { className: "histogram", ariaLabel: "Histogram" });
  #low = field("Low", {}, (text) => this.#pane.levels.set(Number(text), this.#pane.levels.high));
  #high = field("High", {}, (text) => this.#pane.levels.set(this.#pane.levels.low, Number(text)));
  #colours = menu("Colours", Object.keys(colourMaps), "grey", (colours) => this.#pane.levels.update({ colours }));
  #pane = null;
  #span = [0, 1];
  #timer = 0;

  constructor() {
    const fields = row(this.#low.element, this.#high.element, element("label", {}, "Colours", this.#colours));
    this.element = section("Display", this.#canvas, fields);
    this.element.firstChild.append(button("Auto", () => this.#pane.fitLevels(), { className: "quiet" }));
    onDrag(this.#canvas, (press) => this.#drag(press));
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  // Sorting the sample takes some milliseconds, which a drag does not spend on every picture.
  show(pane) {
    this.#pane = pane;
    this.#timer ||= setTimeout(() => this.#draw(), 40);
  }

  #drag(press) {
    const { levels } = this.#pane;
    const { low, high } = levels;
    const perPixel = (this.#span[1] - this.#span[0]) / (this.#canvas.clientWidth - 2 * Histogram.margin);
    const grip = Math.min(14, (high - low) / perPixel / 3);
    const movesLow = press.offsetX < this.#xOf(high) - grip;
    const movesHigh = press.offsetX > this.#xOf(low) + grip;
    return (x) => levels.set(low + movesLow * x * perPixel, high + movesHigh * x * perPixel);
  }

  #xOf(value) {
    const [first, last] = this.#span;
    return Histogram.margin + ((value - first) / (last - first)) * (this.#canvas.clientWidth - 2 * Histogram.margin);
  }

  #draw() {
    this.#timer = 0;
    if (!this.#pane?.picture || this.#canvas.clientWidth === 0) return;
    const { low, high, colours } = this.#pane.levels;
    const sample = this.#pane.sample();
    if (document.activeElement !== this.#low.input) this.#low.input.value = numberText(low);
    if (document.activeElement !== this.#high.input) this.#high.input.value = numberText(high);
    this.#colours.value = colours;
    if (!this.#canvas.onpointermove) {
      const [first, last] = rangeWithout(sample, 0.0002);
      const [least, most] = [Math.min(first, low), Math.max(last, high)];
      this.#span = [least - 0.05 * (most - least), most + 0.05 * (most - least)];
    }

    const context = contextOf(this.#canvas);
    const floor = this.#canvas.clientHeight - 12;
    const counts = new Array(Math.ceil(this.#canvas.clientWidth / 2)).fill(0);
    for (const value of sample) {
      const bin = Math.floor(this.#xOf(value) / 2);
      if (bin >= 0 && bin < counts.length) ++counts[bin];
    }
    const [left, right] = [this.#xOf(low), this.#xOf(high)];
    context.fillStyle = "#5cc8ff14";
    context.fillRect(left, 0, right - left, floor);
    const perLog = (floor - 8) / Math.log1p(Math.max(...counts));
    counts.forEach((count, bin) => {
      context.fillStyle = 2 * bin >= left && 2 * bin <= right ? "#7f9dbb" : "#3d4959";
      context.fillRect(2 * bin, floor, 2, -perLog * Math.log1p(count));
    });
    drawRamp(context, colours, left, floor + 2, right - left, 8);
    context.fillStyle = "#5cc8ff";
    for (const x of [left, right]) {
      context.fillRect(x - 0.75, 0, 1.5, floor + 10);
      context.beginPath();
      context.roundRect(x - 3.5, floor / 2 - 9, 7, 18, 3);
      context.fill();
    }
  }
}
