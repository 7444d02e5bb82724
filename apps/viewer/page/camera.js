// Where a plane lies in its pane. Each pair is [x, y].
import { clamp } from "./dom.js";

const both = (make) => [0, 1].map(make);

export class Camera {
  zoom = 1;
  middle = [0.5, 0.5]; // The point in the middle of the pane, as shares of the plane's size.
  size = null; // Of the plane, in its own pixels.
  room = [1, 1]; // Of the pane, in CSS pixels.
  inset = 0; // Of that room, from the left.

  // `aspect` is a pixel's height over its width. Without one, the plane fills the pane.
  constructor(aspect) {
    this.aspect = aspect;
  }

  scale() {
    const [across, down] = both((axis) => (this.zoom * this.room[axis]) / this.size[axis]);
    if (!this.aspect) return [across, down];
    const least = Math.min(across, down / this.aspect);
    return [least, least * this.aspect];
  }

  toPane(point) {
    const scale = this.scale();
    const corner = [this.inset, 0];
    return both((a) => corner[a] + this.room[a] / 2 + (point[a] - this.middle[a] * this.size[a]) * scale[a]);
  }

  toPlane(place) {
    const [origin, scale] = [this.toPane([0, 0]), this.scale()];
    return both((axis) => (place[axis] - origin[axis]) / scale[axis]);
  }

  // The pixel under a place in the pane, if any.
  pixelAt(place) {
    const pixel = this.size && this.toPlane(place).map(Math.floor);
    return pixel?.every((at, axis) => at >= 0 && at < this.size[axis]) ? pixel : null;
  }

  // The plane covers the pane wherever it can, and is centred where it cannot.
  pan(by, from = this.middle) {
    const scale = this.scale();
    this.middle = both((axis) => {
      const length = scale[axis] * this.size[axis];
      const edge = Math.min(this.room[axis] / length / 2, 0.5);
      return clamp(from[axis] - by[axis] / length, edge, 1 - edge);
    });
  }

  zoomBy(factor, place = both((axis) => this.room[axis] / 2)) {
    const point = this.toPlane(place);
    const most = Math.max(1, (64 * this.zoom) / Math.min(...this.scale()));
    this.zoom = clamp(this.zoom * factor, 1, most);
    const moved = this.toPane(point);
    this.pan(both((axis) => place[axis] - moved[axis]));
  }

  // The part to ask for: what shows and a margin, at about the screen's resolution.
  cutout() {
    const pixelsFor = (length) => clamp(Math.ceil(1.4 * length * devicePixelRatio), 1, 4096);
    if (!this.size) return { width: pixelsFor(this.room[0]), height: pixelsFor(this.room[1]) };
    const scale = this.scale();
    const edge = (share, round) => {
      const point = this.toPlane(both((axis) => share * (this.room[axis] + this.inset)));
      return both((axis) => clamp(round(point[axis]), 0, this.size[axis]));
    };
    const [[left, top], [right, bottom]] = [edge(-0.15, Math.floor), edge(1.15, Math.ceil)];
    const [width, height] = [pixelsFor((right - left) * scale[0]), pixelsFor((bottom - top) * scale[1])];
    return { left, right, top, bottom, width: Math.min(width, right - left), height: Math.min(height, bottom - top) };
  }
}
