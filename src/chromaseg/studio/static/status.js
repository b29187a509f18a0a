// Says what the server is doing, and what to do next.

import { $, counted, element, percent, showText } from "./dom.js";

const SLOW_MILLISECONDS = 2000;
let busySince = null;

export function showActivity({ state, pending, problem }, viewer) {
  busySince = viewer.isBusy || pending.length ? (busySince ?? Date.now()) : null;
  const waiting = pending.length ? ` This browser keeps ${counted(pending.length, "change")} meanwhile.` : "";
  const [activity, text] = [
    [problem && "offline", `${problem}.${waiting}`],
    [busySince && Date.now() - busySince > SLOW_MILLISECONDS && "busy", "Working… A first run compiles its code."],
    [(busySince || !state) && "busy", "Working…"],
    [state?.teaching && "learning", "Learning…"],
    ["idle", "All saved"],
  ].find(([applies]) => applies);
  $("activity").dataset.activity = activity;
  showText($("activity"), text);
}

export function showMeasures(state, { measures, error }, isAccepted) {
  showText($("coverage"), measures ? percent(measures.coverage) : "–");
  showText($("confidence"), measures?.ready ? measures.confidence.toFixed(2) : "–");
  showText($("status"), measures ? advice(state, measures, isAccepted) : "");
  showText($("trouble"), error);
  $("trouble").hidden = !error;
}

export function showPhotos(state, { list, current, ordered }, hasTarget) {
  const { photos, unread, absent, version } = list;
  const rated = photos.filter((photo) => photo.rated).length;
  const accepted = photos.filter((photo) => photo.status === "accepted").length;
  const progress = unread ? `reading ${unread} more` : hasTarget && `${rated} rated, ${accepted} accepted`;
  $("welcome").hidden = !version || photos.length + unread > 0;
  $("review").hidden = !photos.length;
  showText($("title"), current ? `${state.folder} / ${current.name}` : "");
  showText($("place"), `${ordered.indexOf(current) + 1} of ${photos.length}`);
  showText($("rated"), progress || "");
  Object.assign($("rating"), { value: rated, max: photos.length || 1, hidden: !hasTarget || rated === photos.length });

  const gone = absent ? [`The marks of ${counted(absent, "photo")} no longer here are kept, but not used.`] : [];
  const notices = [...state.notices, ...gone];
  if ($("notices").textContent !== notices.join("")) {
    $("notices").replaceChildren(...notices.map((text) => element("p", {}, text)));
  }
}

function advice({ teaching, examples }, { hint, ready, boxed, flags }, isAccepted) {
  if (hint) return hint;
  if (!ready) return "Click the thing you are after, drag a box around it, or brush it.";
  if (teaching) return "Learning from your marks…";
  if (isAccepted) return "This mask is accepted, and serves as an example.";
  if (boxed) return "This photo shows only what you boxed. Click or brush to find more like it.";
  const doubts = flags.length ? `This photo is ${flags.join(", ")}. ` : "";
  const source = examples ? `Taught from ${counted(examples, "photo")}. ` : "";
  return `${doubts}${source}Brush where the mask is wrong, or accept it.`;
}
