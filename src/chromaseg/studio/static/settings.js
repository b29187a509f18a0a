// The controls for the project's start and settings.

import { $, element, showText, showValue } from "./dom.js";

let shownStarts = "";

export function connectSettings(project) {
  const configure = (fields) => project.send({ type: "settings", ...fields });
  $("start").onchange = ({ target }) => {
    project.send({ type: "start", name: target.value });
    target.blur();
  };
  $("sensitivity").oninput = showSensitivity;
  $("sensitivity").onchange = ({ target }) => configure({ sensitivity: target.valueAsNumber });
  $("min-area").onchange = ({ target }) => configure({ min_area: Math.max(Math.round(target.value), 0) });
  $("deep").onchange = ({ target }) => configure({ backbone: target.checked ? "dinov2" : "" });
}

export function showSettings({ start, starts, sensitivity, min_area, backbone, deep }) {
  const others = Object.values(starts).flat().includes(start) || !start ? [] : [start];
  if (shownStarts !== (shownStarts = JSON.stringify([starts, others]))) {
    const options = (names) => names.map((name) => new Option(name || "nothing", name));
    const groups = Object.entries(starts).filter(([, names]) => names.length);
    const grouped = groups.map(([label, names]) => element("optgroup", { label }, ...options(names)));
    $("start").replaceChildren(...options(["", ...others]), ...grouped);
    $("start").value = start;
  }
  showValue($("start"), start);
  showValue($("sensitivity"), sensitivity);
  showSensitivity();
  showValue($("min-area"), min_area);
  $("deep").checked = Boolean(backbone);
  $("deep").parentElement.hidden = !deep && !backbone;
}

function showSensitivity() {
  showText($("sensitivity-value"), $("sensitivity").valueAsNumber.toFixed(2));
}
