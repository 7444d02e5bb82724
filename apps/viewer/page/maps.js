// What registration measured: a map of each quantity for a scan, or a curve for a series.
import { factList } from "./dom.js";
import { Levels } from "./levels.js";
import { Pane } from "./pane.js";
import { Workspace } from "./workspace.js";

const quantities = {
  dy: { colours: "signed", unit: "px", caption: "pixels, down" },
  dx: { colours: "signed", unit: "px", caption: "pixels, right" },
  confidence: { colours: "ocean", caption: "peak over RMS" },
  magnitude: { colours: "ember", unit: "px", caption: "pixels", onlyAsMap: true },
  angle: { colours: "cyclic", unit: "°", caption: "from x towards y", range: [-180, 180], onlyAsMap: true },
  flag: { colours: "ember", caption: "0 is good", range: [0, 3], onlyAsMap: true },
};

export function mapsWorkspace({ path, shape, layers, facts }) {
  const [, lines, points] = shape;
  const isPlot = lines === 1;
  const isShown = ([name, { onlyAsMap }]) => layers.includes(name) && !(isPlot && onlyAsMap);
  const panes = Object.entries(quantities).filter(isShown).map(([title, { colours, unit = "", caption, range }]) => {
    const levels = new Levels(isPlot ? "grey" : colours);
    if (range) levels.set(...range);
    return new Pane({
      title,
      levels,
      unit,
      isPlot,
      query: () => ({ of: "volume", axis: 0, at: layers.indexOf(title) }),
      caption: () => caption,
      aspect: isPlot ? null : 1,
      axes: isPlot ? ["frame"] : ["point", "line"],
      hasScaleBar: false,
      hasColourBar: true,
    });
  });
  return new Workspace({
    title: "Shifts",
    path,
    summary: isPlot ? `shifts of ${points} frames` : `shifts of a scan of ${points} × ${lines}`,
    layout: isPlot ? "" : `columns-${panes.length / 2}`,
    panes,
    sidebar: (display) => [display, factList("File", facts, true)],
  });
}
