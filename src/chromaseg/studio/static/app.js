// Connects the controls, the stage and the filmstrip to the server.

import { bitmap, json, request } from "./api.js";
import { droppedFiles, isPhoto } from "./files.js";
import { Filmstrip } from "./filmstrip.js";
import { Stage } from "./stage.js";

const $ = (id) => document.getElementById(id);
const POLL_MILLISECONDS = 700;

let imageFolder = { folder: "", names: [] };
let state = null;
let current = null;
let view = "overlay";
let shownLayer = null;
let queue = Promise.resolve();
let messageTimer;

const stage = new Stage($("stage"), addMark);
const filmstrip = new Filmstrip($("filmstrip"), (number) => act(() => open(number)));

// Actions run one after another, so a slow answer never overwrites a newer one.
function act(action) {
  queue = queue.then(action).catch(complain);
  return queue;
}

function complain(error) {
  Object.assign($("message"), { textContent: error.message, hidden: false });
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => ($("message").hidden = true), 8000);
}

function setAlbum(next) {
  imageFolder = next;
  $("welcome").hidden = imageFolder.names.length > 0;
  filmstrip.extend(imageFolder.names);
}

async function open(number) {
  if (!(number in imageFolder.names)) return;
  current = number;
  filmstrip.highlight(number);
  $("title").textContent = `${imageFolder.folder} / ${imageFolder.names[number]}`;
  stage.photo = stage.layer = shownLayer = null;
  $("coverage").textContent = $("confidence").textContent = "–";
  try {
    stage.marks = await json("GET", `photos/${number}/marks`);
    stage.photo = await bitmap(await request("GET", `photos/${number}/photo`));
  } finally {
    stage.fit();
  }
  await show(state);
}

// Brings the whole page in line with the server's state.
async function show(next) {
  if (next.revision !== state?.revision) $("saved").hidden = true;
  state = next;
  showControls();
  const layer = `photos/${current}/layer?view=${view}&revision=${state.revision}`;
  if (stage.photo && layer !== shownLayer) {
    shownLayer = layer;
    const response = await request("GET", layer);
    const [coverage, confidence] = ["X-Coverage", "X-Confidence"].map((n) => +response.headers.get(n));
    stage.layer = await bitmap(response);
    stage.draw();
    $("coverage").textContent = `${(100 * coverage).toFixed(1)}%`;
    $("confidence").textContent = state.ready ? confidence.toFixed(2) : "–";
    $("stage").dataset.revision = state.revision;
  }
  filmstrip.show(state.revision);
}

function showControls() {
  const starts = ["", ...state.starts];
  if (starts.join() !== [...$("start").options].map((option) => option.value).join()) {
    $("start").replaceChildren(...starts.map((name) => new Option(name || "nothing", name)));
  }
  for (const name of ["start", "sensitivity"]) {
    if (document.activeElement !== $(name)) $(name).value = state[name];
  }
  $("sensitivity-value").value = state.sensitivity.toFixed(2);
  $("status").textContent = statusText();
  $("save").disabled = $("export").disabled = !state.ready;
  $("undo").disabled = !state.marked.includes(current);
  $("next").disabled = doubtful() === undefined;
  filmstrip.label([[doubtful(), "check next"], ...state.marked.map((number) => [number, "marked"])]);
}

function statusText() {
  if (state.hint) return state.hint;
  if (state.teaching) return "Learning from your marks…";
  if (!state.ready) return "Click the thing you are after, drag a box around it, or brush it.";
  if (!state.report || !state.marked.length) return "Brush where the mask is wrong, here or on another photo.";
  return `F1 ${state.report.f1.toFixed(2)} on the marks of photos left out in turn.`;
}

const doubtful = () => state.doubtful.find((number) => number !== current);

function addMark(mark) {
  const number = current;
  stage.marks.push(mark);
  filmstrip.show(null);
  act(() => edit("POST", number, mark));
}

async function edit(method, number, mark) {
  try {
    await show(await json(method, `photos/${number}/marks`, mark));
  } catch (error) {
    stage.marks = stage.marks.filter((one) => one !== mark);
    throw error;
  } finally {
    stage.draw();
  }
}

async function upload(files) {
  for (const file of files) {
    await act(async () => {
      setAlbum(await json("POST", `photos?name=${encodeURIComponent(file.name)}`, file));
      if (current === null) await open(0);
    });
  }
}

// Keeps a button disabled while its action runs.
async function busy(button, action) {
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: "Working…" });
  await act(action);
  Object.assign(button, { disabled: false, textContent: label });
}

function chooseAmong(kind, onChoice) {
  const buttons = document.querySelectorAll(`[data-${kind}]`);
  for (const button of buttons) {
    button.onclick = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      onChoice(button.dataset[kind]);
    };
  }
  buttons[0].setAttribute("aria-pressed", true);
}

chooseAmong("tool", (tool) => (stage.tool = tool));
chooseAmong("view", (choice) => {
  view = choice;
  act(() => show(state));
});

$("undo").onclick = () =>
  act(() => {
    stage.marks.pop();
    return edit("DELETE", current);
  });
$("next").onclick = () => act(() => open(doubtful()));
$("fit").onclick = () => stage.fit();
$("zoom-in").onclick = () => stage.zoom(1.4);
$("zoom-out").onclick = () => stage.zoom(1 / 1.4);
$("brush").oninput = () => {
  stage.brush = $("brush").valueAsNumber;
  stage.draw();
};
$("start").onchange = $("sensitivity").onchange = ({ target }) => {
  const settings = { start: $("start").value, sensitivity: $("sensitivity").valueAsNumber };
  if (target === $("start")) target.blur(); // Gives the keys back to the shortcuts.
  act(async () => show(await json("PUT", "settings", settings)));
};
$("saving").onsubmit = (event) => {
  event.preventDefault();
  busy($("save"), async () => {
    const saved = await json("POST", "target", { name: $("name").value });
    await show(await json("GET", "state"));
    $("command").textContent = saved.command;
    $("saved").hidden = false;
    $("saved").scrollIntoView({ block: "nearest" });
  });
};
$("copy").onclick = () => navigator.clipboard.writeText($("command").textContent).catch(complain);
$("export").onclick = () =>
  busy($("export"), async () => {
    const href = URL.createObjectURL(await (await request("POST", "export")).blob());
    Object.assign(document.createElement("a"), { href, download: "masks.zip" }).click();
  });

$("add-photos").onclick = () => $("photo-picker").click();
$("add-folder").onclick = () => $("folder-picker").click();
$("photo-picker").onchange = ({ target }) => upload([...target.files]);
$("folder-picker").onchange = ({ target }) => upload([...target.files].filter(isPhoto));
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  droppedFiles(event.dataTransfer).then(upload);
};

function resizeBrush(steps) {
  $("brush").stepUp(steps);
  $("brush").oninput();
}

const KEYS = {
  arrowleft: () => act(() => open(current - 1)),
  arrowright: () => act(() => open(current + 1)),
  "[": () => resizeBrush(-2),
  "]": () => resizeBrush(2),
  "=": () => $("zoom-in").click(),
  " ": () => (stage.panning = true),
};
document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const belongsToControl = event.target.matches(key.startsWith("arrow") ? "input, select" : "#name, select");
  if (belongsToControl || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  const button = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!button && !KEYS[key]) return;
  event.preventDefault();
  button ? button.click() : KEYS[key]();
};
document.onkeyup = (event) => {
  if (event.key === " ") stage.panning = false;
};

await act(async () => {
  setAlbum(await json("GET", "photos"));
  await show(await json("GET", "state"));
  await open(0);
});
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  await act(async () => show(await json("GET", "state")));
}
