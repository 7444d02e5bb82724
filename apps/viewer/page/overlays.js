// What is drawn over a picture, or in place of one. Sizes are CSS pixels.
import { drawRamp } from "./colours.js";
import { numberText } from "./dom.js";

// The greatest 1, 2 or 5 times a power of ten that is no more than `limit`.
function roundBelow(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((digit) => digit * power <= limit) ?? 1);
}

function lengthText(millimetres) {
  const [unit, size] = [["mm", 1], ["µm", 1e-3]].find(([, least]) => millimetres >= 0.999 * least) ?? ["nm", 1e-6];
  return `${numberText(millimetres / size)} ${unit}`;
}

function plate(context, x, y, width, height) {
  context.fillStyle = "#05070ab0";
  context.beginPath();
  context.roundRect(x, y, width, height, 5);
  context.fill();
  context.fillStyle = "#fff";
}

// `pixelSize` is in millimetres; without it the bar counts pixels.
export function drawScaleBar(context, { width, height }, scale, pixelSize) {
  const perUnit = scale / (pixelSize ?? 1);
  const length = roundBelow(Math.min(140, width / 3) / perUnit);
  const text = pixelSize ? lengthText(length) : `${numberText(length)} px`;
  const room = Math.max(length * perUnit, context.measureText(text).width);
  plate(context, 8, height - 42, room + 16, 34);
  context.fillRect(16 + (room - length * perUnit) / 2, height - 19, length * perUnit, 4);
  context.textAlign = "center";
  context.fillText(text, 16 + room / 2, height - 25);
}

export function drawColourBar(context, { width, height }, { low, high, colours }) {
  const left = width - 156;
  plate(context, left - 8, height - 42, 156, 34);
  drawRamp(context, colours, left, height - 21, 140, 7);
  context.textAlign = "left";
  context.fillText(numberText(low, 3), left, height - 26);
  context.textAlign = "right";
  context.fillText(numberText(high, 3), left + 140, height - 26);
}

export function drawLine(context, from, to, colour, dashes = []) {
  context.strokeStyle = colour;
  context.setLineDash(dashes);
  context.beginPath();
  context.moveTo(...from);
  context.lineTo(...to);
  context.stroke();
}

function ticks(low, high, most) {
  const step = roundBelow((2.5 * (high - low)) / Math.max(most, 1));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

export const plotMargin = 56;

// A picture of one row, as a curve whose height spans the window. `xOf` places a column.
export function drawPlot(context, { width, height }, { x, values }, xOf, { low, high }) {
  const yOf = (value) => height - 34 - ((value - low) / (high - low)) * (height - 50);
  context.fillStyle = "#8f9bad";
  context.textAlign = "right";
  for (const value of ticks(low, high, height / 40)) {
    drawLine(context, [plotMargin, yOf(value)], [width, yOf(value)], "#222a36");
    context.fillText(numberText(value), plotMargin - 8, yOf(value) + 4);
  }
  context.textAlign = "center";
  for (const frame of ticks(x.begin, x.end, width / 90).filter(Number.isInteger)) {
    const place = xOf(frame + 0.5);
    if (place >= plotMargin && place < width - 24) context.fillText(frame, place, height - 9);
  }
  context.beginPath();
  context.rect(plotMargin, 0, width, height);
  context.clip();
  context.beginPath();
  values.forEach((value, at) => {
    const point = [xOf(x.begin + (at + 0.5) * x.step), yOf(value)];
    if (Number.isFinite(values[at - 1])) context.lineTo(...point);
    else context.moveTo(...point);
  });
  Object.assign(context, { strokeStyle: "#5cc8ff", lineWidth: 1.5, lineJoin: "round" });
  context.stroke();
}
