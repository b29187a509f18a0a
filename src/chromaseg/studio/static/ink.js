// Draws marks. `view` is the photo's rectangle on the stage.

const BACKGROUND = "#f2f4f8";
const RIM = "#101116";

export function drawMarks(ink, marks, colors, view) {
  const removed = new Set(marks.flatMap((mark) => mark.removes ?? []));
  const shown = marks.filter((mark) => mark.points && !removed.has(mark.id));
  const isSelection = ({ kind }) => kind === "click" || kind === "box";
  // Selections come last, so that none that is in force can be hidden.
  for (const mark of [...shown.filter((x) => !isSelection(x)), ...shown.filter(isSelection)]) {
    trace(ink, mark, view);
    const width = { box: 2, click: 10 }[mark.kind] ?? 2 * mark.radius * view.width;
    ink.globalCompositeOperation = mark.kind === "erase" ? "destination-out" : "source-over";
    for (const [color, rim] of [[RIM, 2], [mark.kind === "background" ? BACKGROUND : colors[mark.class_id], 0]]) {
      Object.assign(ink, { strokeStyle: color, lineWidth: width + rim, lineCap: "round", lineJoin: "round" });
      ink.stroke();
    }
  }
}

function trace(ink, { kind, points }, { x, y, width, height }) {
  const shares = kind === "box" ? points.map(clipped) : points;
  const spots = shares.map(([u, v]) => [x + u * width, y + v * height]);
  ink.beginPath();
  if (kind === "box") {
    const [[x0, y0], [x1, y1]] = [spots[0], spots.at(-1)];
    ink.rect(x0, y0, x1 - x0, y1 - y0);
  } else {
    ink.moveTo(spots[0][0] + 0.01, spots[0][1]); // A line of no length is not drawn.
    for (const spot of spots) ink.lineTo(...spot);
  }
}

export const clipped = (point) => point.map((share) => Math.min(Math.max(share, 0), 1));
