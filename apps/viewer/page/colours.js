// Colour maps, as 256 RGBA pixels each.

const stops = {
  grey: [[0, 0, 0], [255, 255, 255]],
  inverted: [[255, 255, 255], [0, 0, 0]],
  ember: [[0, 0, 6], [62, 16, 100], [165, 44, 96], [240, 120, 40], [252, 250, 180]],
  ocean: [[40, 14, 74], [48, 86, 140], [32, 146, 140], [104, 200, 98], [248, 232, 60]],
  signed: [[36, 82, 170], [132, 172, 222], [244, 244, 242], [232, 150, 120], [178, 34, 44]],
  cyclic: [[226, 218, 226], [92, 128, 190], [48, 22, 58], [180, 90, 78], [226, 218, 226]],
};

function tableOf(colours) {
  const bytes = new Uint8ClampedArray(256 * 4).fill(255);
  for (let level = 0; level < 256; ++level) {
    const place = (level / 255) * (colours.length - 1);
    const below = Math.min(Math.floor(place), colours.length - 2);
    const [from, to] = colours.slice(below);
    for (const band of [0, 1, 2]) bytes[4 * level + band] = from[band] + (to[band] - from[band]) * (place - below);
  }
  return new Uint32Array(bytes.buffer);
}

export const colourMaps = Object.fromEntries(Object.entries(stops).map(([name, colours]) => [name, tableOf(colours)]));

// Draws `values` into `canvas` through a window. NaN stays clear.
export function paint(canvas, values, width, { low, high, colours }) {
  const height = values.length / width;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const table = colourMaps[colours];
  const gain = 256 / (high - low);
  for (let at = 0; at < values.length; ++at) {
    const level = (values[at] - low) * gain;
    if (level >= 255) pixels[at] = table[255];
    else if (level > 0) pixels[at] = table[level | 0];
    else if (level <= 0) pixels[at] = table[0];
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

const ramp = Float32Array.from({ length: 256 }, (_, level) => level);

export function drawRamp(context, colours, x, y, width, height) {
  const canvas = paint(document.createElement("canvas"), ramp, 256, { low: 0, high: 256, colours });
  context.drawImage(canvas, x, y, width, height);
}
