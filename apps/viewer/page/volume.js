// Three planes through a volume.
import { Slider } from "./controls.js";
import { factList, section, warningList } from "./dom.js";
import { Levels } from "./levels.js";
import { Pane } from "./pane.js";
import { guideColours, Workspace } from "./workspace.js";

const names = ["slice", "row", "column"];
const letters = ["z", "y", "x"];

// For the planes across each axis: the axes that run across and down the pane.
const planes = [
  { title: "XY", across: 2, down: 1 },
  { title: "XZ", across: 2, down: 0 },
  { title: "YZ", across: 1, down: 0 },
];

export function volumeWorkspace(volume, notes) {
  const { shape, voxelSize, firstSlice } = volume;
  const first = [firstSlice, 0, 0];
  const levels = new Levels();
  const sliders = shape.map((length, axis) => {
    const [min, max] = [first[axis], first[axis] + length - 1];
    const onChange = () => panes.forEach((pane) => pane.refresh());
    return new Slider({ label: letters[axis].toUpperCase(), min, max, value: min + (length >> 1), onChange });
  });
  const at = (axis) => sliders[axis].value - first[axis];

  const panes = planes.map(({ title, across, down }, axis) => new Pane({
    title,
    levels,
    query: () => ({ of: "volume", axis, at: at(axis) }),
    caption: () => `${names[axis]} ${sliders[axis].value}`,
    aspect: voxelSize ? voxelSize[down] / voxelSize[across] : 1,
    pixelSize: voxelSize?.[across],
    unit: volume.unit,
    axes: [letters[across], letters[down]],
    firstRow: first[down],
    guides: () => [
      { x: at(across), colour: guideColours[names[across]] },
      { y: at(down), colour: guideColours[names[down]] },
    ],
    scene: () => (axis === 0 ? "" : null),
    onPick: (x, y) => {
      sliders[across].set(x);
      sliders[down].set(y + first[down]);
    },
    onStep: (by) => sliders[axis].move(by),
  }));
  sliders.forEach((slider, axis) => (slider.range.style.color = guideColours[names[axis]]));

  const warnings = warningList();
  warnings.show(notes);
  return new Workspace({
    title: "Volume",
    path: volume.path,
    summary: `${shape[0]} slices of ${shape[2]} × ${shape[1]}`,
    panes,
    sidebar: (display) => [
      section("Position", ...sliders.map((slider) => slider.element), warnings),
      display,
      factList("Volume", volume.facts, true),
    ],
  });
}
