// "Copy command" and "Reconstruct all".
import { call } from "./api.js";
import { field } from "./controls.js";
import { button, element, note, row, toast, warningList } from "./dom.js";

export class RunSection {
  #command = element("code", { hidden: true });
  #progress = element("progress", { hidden: true, ariaLabel: "Progress" });
  #message = note();
  #warnings = warningList();
  #start = button("Reconstruct all", () => this.#ask("POST", this.#query()), { className: "primary" });
  #cancel = button("Cancel", () => this.#ask("DELETE"), { hidden: true });
  #timer = 0;
  #wasRunning = false;

  // `settings` gives the options that the page has set. `onVolume` is called when there is a new volume.
  constructor({ folder, output }, settings, onVolume) {
    Object.assign(this, { settings, onVolume });
    this.output = field("Output", { value: output, title: `In ${folder}` }, () => this.changed());
    const buttons = row(button("Copy command", () => this.#copy()), this.#start, this.#cancel);
    const status = [this.#command, this.#progress, this.#message, this.#warnings];
    this.element = element("section", { className: "section run" }, row(this.output.element), buttons, ...status);
    this.#ask("GET");
  }

  changed() {
    this.#command.hidden = true;
  }

  #query() {
    return { ...this.settings(), output: this.output.input.value };
  }

  #tell(text, kind) {
    Object.assign(this.#message, { textContent: text, className: `note ${kind}` });
  }

  async #copy() {
    try {
      const { command } = await call("GET", "command", this.#query());
      Object.assign(this.#command, { textContent: command, hidden: false });
      await navigator.clipboard.writeText(command);
      toast("Copied to the clipboard");
    } catch (error) {
      this.#tell(error.message, "failed");
    }
  }

  async #ask(method, query) {
    if (method === "POST") this.changed();
    try {
      this.#show(await call(method, "run", query), method === "POST");
    } catch (error) {
      this.#tell(error.message, "failed");
    }
  }

  #show({ state, message, pass, unit, done, total, warnings }, isNew) {
    const isRunning = state === "running";
    this.#start.hidden = isRunning;
    this.#cancel.hidden = this.#progress.hidden = !isRunning;
    if (total > 0) this.#progress.value = done / total;
    else this.#progress.removeAttribute("value");
    const count = total > 0 ? `${pass}: ${Math.floor(done)} of ${Math.round(total)} ${unit}` : message;
    this.#tell(isRunning ? count : message, state);
    this.#warnings.show(warnings);
    if (state === "done" && (this.#wasRunning || isNew)) this.onVolume();
    this.#wasRunning = isRunning;
    clearTimeout(this.#timer);
    if (isRunning) this.#timer = setTimeout(() => this.#ask("GET"), 200);
  }
}
