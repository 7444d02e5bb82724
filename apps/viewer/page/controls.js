// The sidebar's controls. Each has an `element`.
import { clamp, element } from "./dom.js";

function labelled(label, title, ...inputs) {
  return element("div", { className: "control", title }, element("span", {}, label), ...inputs);
}

// A slider beside its number. `scale` maps the slider's positions to values and back, where they differ.
export class Slider {
  constructor({ label, title = "", min, max, step = 1, value, onChange, scale }) {
    const isWhole = step === 1;
    this.scale = scale ?? {
      valueAt: Number,
      positionOf: Number,
      limit: (typed) => clamp(isWhole ? Math.round(typed) : Number(typed.toFixed(2)), min, max),
    };
    this.onChange = onChange;
    this.range = element("input", { type: "range", min, max, step, ariaLabel: `${label} slider` });
    this.field = element("input", { type: "text", inputMode: "decimal", ariaLabel: label });
    this.range.oninput = () => this.set(this.scale.valueAt(this.range.valueAsNumber));
    this.field.onchange = () => this.set(Number(this.field.value.replace("off", "0").replace(",", ".")));
    this.element = labelled(label, title, this.range, this.field);
    this.show(value);
  }

  show(value) {
    this.value = value;
    this.range.value = this.scale.positionOf(value);
    this.field.value = this.scale.textOf?.(value) ?? value;
  }

  set(value) {
    if (!Number.isFinite(value)) return this.show(this.value);
    this.show(this.scale.limit(value));
    this.onChange();
  }

  move(by) {
    this.set(this.value + by);
  }
}

export function menu(label, choices, value, onChange) {
  const options = choices.map((choice) => element("option", {}, choice));
  const select = element("select", { ariaLabel: label, onchange: () => onChange(select.value) }, ...options);
  select.value = value;
  return select;
}

// One word of an option's list, as a slider with the word beside it.
export function choice(label, { hint, help, value }, onChange) {
  const words = hint.split("|");
  const range = element("input", { type: "range", min: 0, max: words.length - 1, ariaLabel: `${label} slider` });
  const set = (word) => {
    range.value = words.indexOf(word);
    select.value = word;
    onChange(word);
  };
  const select = menu(label, words, value, set);
  range.value = words.indexOf(value);
  range.oninput = () => set(words[range.valueAsNumber]);
  const control = labelled(label, help, range, select);
  control.classList.add("words");
  return control;
}

// A small field under its label.
export function field(label, properties, onChange) {
  const input = element("input", { type: "text", spellcheck: false, ariaLabel: label, ...properties });
  input.onchange = () => onChange(input.value.trim());
  return { input, element: element("label", {}, label, input) };
}
