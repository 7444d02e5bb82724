// Builds elements. Text only ever becomes text nodes, and the content security policy forbids anything else.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const byId = (id) => document.getElementById(id);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const button = (text, onclick, properties) => element("button", { onclick, ...properties }, text);
export const row = (...children) => element("div", { className: "row" }, ...children);
export const note = (text = "", kind = "") => element("p", { className: `note ${kind}` }, text);
export const fileName = (path) => path.split("/").filter(Boolean).pop() ?? path;

export function section(title, ...children) {
  return element("section", { className: "section" }, element("h2", {}, title), ...children);
}

// A list of warnings, with `show` to replace them.
export function warningList() {
  const list = element("div", { className: "notes" });
  list.show = (warnings) => list.replaceChildren(...[...new Set(warnings)].map((text) => note(text, "warning")));
  return list;
}

export function factList(title, facts, open) {
  const items = facts.flatMap(({ name, value, origin }) => [
    element("dt", {}, name),
    element("dd", { title: origin }, value),
  ]);
  return element("details", { className: "section", open }, element("summary", {}, title), element("dl", {}, ...items));
}

let toastTimer = 0;
export function toast(text) {
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), 2500);
}

export function numberText(value, digits = 4) {
  if (!Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e7)) return value.toExponential(digits - 1);
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

// Sizes a canvas to its box, and gives a context that counts in CSS pixels.
export function contextOf(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  return context;
}

// `start` gets the press, and gives a function of each move's distance from it. `click` gets a press that stays put.
export function onDrag(target, start, click = () => {}) {
  target.onpointerdown = (press) => {
    const move = start(press);
    let hasMoved = false;
    target.setPointerCapture(press.pointerId);
    target.onpointermove = (event) => {
      const [x, y] = [event.clientX - press.clientX, event.clientY - press.clientY];
      hasMoved ||= Math.hypot(x, y) > 3;
      if (hasMoved) move(x, y);
    };
    target.onlostpointercapture = () => {
      target.onpointermove = null;
      if (!hasMoved && press.button === 0) click(press);
    };
  };
}
