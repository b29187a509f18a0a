// Connects the page's parts. Every change redraws the page from the project and the photo list.

import { sleep } from "./api.js";
import { ClassList } from "./classes.js";
import { $ } from "./dom.js";
import { connectUploads } from "./files.js";
import { Filmstrip } from "./filmstrip.js";
import { Gestures } from "./gestures.js";
import { connectKeys } from "./keys.js";
import { Output } from "./output.js";
import { Photos } from "./photos.js";
import { Project } from "./project.js";
import { connectSettings, showSettings } from "./settings.js";
import { showActivity, showMeasures, showPhotos } from "./status.js";
import { Viewer } from "./viewer.js";

const POLL_MILLISECONDS = 600;
const ignore = () => {}; // The project shows a lost connection, and the next poll tries again.

const project = new Project(render);
const photos = new Photos(leaveFor, render);
const viewer = new Viewer($("stage"), render);
export const { stage } = viewer;
const filmstrip = new Filmstrip($("filmstrip"), photos);
const output = new Output(project, render);
const classList = new ClassList(project, () => chooseTool(gestures.tool === "select" ? "select" : "target"));
const gestures = new Gestures(stage, {
  onMark: (mark) => project.add({ type: "mark", ...mark }),
  onColor: (name) => project.send({ type: "start", name }),
});

const acceptance = () => project.marks.findLast((mark) => mark.type === "accept");

function render() {
  const { state } = project;
  if (state) viewer.show(project.photo, state.revision);
  showActivity(project, viewer);
  if (!state) return;
  const hasTarget = viewer.measures?.ready ?? Boolean(state.start || state.examples);
  const isAccepted = Boolean(acceptance());
  gestures.classId = classList.active.id;
  stage.showMarks(project.marks, Object.fromEntries(project.classes.map(({ id, color }) => [id, color])));
  classList.show(viewer.measures);
  showSettings(project.settings);
  showMeasures(state, viewer, isAccepted);
  showPhotos(state, photos, hasTarget);
  output.show(hasTarget);
  filmstrip.show(state.teaching || viewer.isBusy || project.pending.length ? null : state.revision);
  $("undo").disabled = !project.undoable;
  $("redo").disabled = !project.redoable;
  $("next").disabled = !hasTarget || !photos.doubtful;
  $("accept").disabled = !viewer.measures?.ready;
  $("accept").ariaPressed = isAccepted;
  $("sort").checked = photos.isSorted;
}

async function poll(part) {
  for (;;) {
    await part.refresh().catch(ignore);
    await sleep(part === photos && photos.list.unread ? 50 : POLL_MILLISECONDS);
  }
}

function leaveFor(photo) {
  if (stage.draft) gestures.finish();
  project.photo = photo?.id ?? "";
  project.refresh().catch(ignore);
}

// Makes radio buttons of those with this data attribute. Returns a function that chooses one.
function radioButtons(attribute, onChoice) {
  const buttons = document.querySelectorAll(`[data-${attribute}]`);
  const choose = (choice) => {
    for (const button of buttons) button.ariaPressed = button.dataset[attribute] === choice;
    onChoice(choice);
    render();
  };
  for (const button of buttons) button.onclick = () => choose(button.dataset[attribute]);
  choose(buttons[0].dataset[attribute]);
  return choose;
}

function resizeBrush(steps = 0) {
  $("brush").stepUp(steps);
  gestures.brush = $("brush").valueAsNumber;
  gestures.showBrush();
}

const chooseTool = radioButtons("tool", (tool) => (gestures.tool = tool));
radioButtons("view", (view) => (viewer.view = view));
$("undo").onclick = () => project.undo();
$("redo").onclick = () => project.redo();
$("accept").onclick = () =>
  acceptance() ? project.undo(acceptance()) : project.add({ type: "accept", seen: viewer.measures.revision });
$("next").onclick = () => photos.openDoubtful();
$("sort").onchange = ({ target }) => photos.sortByConfidence(target.checked);
$("fit").onclick = () => stage.fit();
$("zoom-in").onclick = () => stage.zoom(1.4);
$("zoom-out").onclick = () => stage.zoom(1 / 1.4);
$("brush").oninput = () => resizeBrush();
connectSettings(project);
connectUploads(() => photos.refresh().catch(ignore));
connectKeys(
  {
    arrowleft: () => photos.step(-1),
    arrowright: () => photos.step(1),
    "[": () => resizeBrush(-2),
    "]": () => resizeBrush(2),
    "=": () => $("zoom-in").click(),
  },
  (isHeld) => (gestures.isPanning = isHeld),
);

poll(project);
poll(photos);
