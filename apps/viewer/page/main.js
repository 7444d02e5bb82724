// Opens a tab for each thing that the program has.
import { call } from "./api.js";
import { button, byId, element, fileName } from "./dom.js";
import { mapsWorkspace } from "./maps.js";
import { scanWorkspace } from "./scan.js";
import { volumeWorkspace } from "./volume.js";

const tabs = new Map();
let shown = null;

function show(workspace) {
  shown = workspace;
  document.title = `${fileName(workspace.path)} · raymill`;
  Object.assign(byId("name"), { textContent: fileName(workspace.path), title: workspace.path });
  byId("summary").textContent = workspace.summary;
  byId("stage").replaceChildren(workspace.stage);
  byId("side").replaceChildren(workspace.side);
  byId("timing").textContent = byId("readout").textContent = "";
  const tabOf = (each) => button(each.title, () => show(each), { className: "quiet", ariaPressed: each === shown });
  byId("tabs").replaceChildren(...(tabs.size > 1 ? [...tabs.values()].map(tabOf) : []));
}

function addVolume({ volume, notes }) {
  tabs.set("volume", volume.layers.length > 0 ? mapsWorkspace(volume) : volumeWorkspace(volume, notes));
}

async function offerVolume() {
  addVolume(await call("GET", "input"));
  show(shown.title === "Scan" ? shown : tabs.get("volume"));
}

function press(event) {
  const { target, key } = event;
  const isTyping = target.matches("input[type=text], select");
  const isSliding = target.matches("input[type=range]") && key.length > 1;
  if (isTyping || isSliding || event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  if (key === "?") byId("keys").showModal();
  else if (shown?.press(event)) event.preventDefault();
}

byId("show-keys").onclick = () => byId("keys").showModal();
byId("hide-keys").onclick = () => byId("keys").close();
addEventListener("keydown", press);

try {
  const input = await call("GET", "input");
  if (input.scan) tabs.set("scan", scanWorkspace(input.path, input.scan, offerVolume));
  if (input.volume) addVolume(input);
  show(tabs.values().next().value);
} catch (error) {
  byId("stage").replaceChildren(element("p", { role: "alert" }, error.message));
}
