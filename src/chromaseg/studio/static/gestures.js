// Turns the mouse, a pen and fingers into marks, pans and zooms of the stage.

import { clipped } from "./ink.js";

const BRUSHES = ["target", "background", "erase"];
const LONGEST_CLICK = 5; // In screen pixels. A longer drag is a box.
const MAX_POINTS = 10000;

const placeOf = (event) => [event.offsetX, event.offsetY];
const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);
const middle = ([x0, y0], [x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];
const isInside = (point) => point.every((share) => share >= 0 && share <= 1);

export class Gestures {
  tool = "select";
  classId = "";
  brush = 12; // The radius on the screen.
  isPanning = false;
  #pointers = new Map(); // The place of each that is down.
  #cursor = null;

  constructor(stage, { onMark, onColor }) {
    Object.assign(this, { stage, onMark, onColor });
    const { canvas } = stage;
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      this.#pointers.delete(event.pointerId);
      if (event.type === "pointercancel") stage.draft = null;
      this.finish();
    };
    canvas.onpointerleave = () => {
      this.#cursor = null;
      this.showBrush();
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      // A pinch on a touchpad arrives as small turns of the wheel, with Ctrl held.
      const turn = event.ctrlKey ? Math.min(Math.max(4 * event.deltaY, -120), 120) : event.deltaY;
      stage.zoom(Math.exp(-turn / 400), placeOf(event));
    };
  }

  // Ends the mark that is being drawn.
  finish() {
    const { stage } = this;
    let mark = stage.draft;
    stage.draft = null;
    if (mark) this.#pointers.clear();
    if (mark?.kind === "box") mark = this.#selection(mark);
    if (mark && (mark.kind === "box" || mark.points.some(isInside))) this.onMark(mark);
    stage.draw();
  }

  showBrush() {
    this.stage.brushOutline = this.#cursor && BRUSHES.includes(this.tool) ? [...this.#cursor, this.brush] : null;
    this.stage.draw();
  }

  // A click, a box, or nothing if too little of the box lies on the photo.
  #selection(mark) {
    const { width, height } = this.stage.view;
    const sides = ([[u0, v0], [u1, v1]]) => [Math.abs(u1 - u0) * width, Math.abs(v1 - v0) * height];
    const corners = [mark.points[0], mark.points.at(-1)];
    if (Math.hypot(...sides(corners)) < LONGEST_CLICK) return { ...mark, kind: "click", points: [corners[0]] };
    return Math.min(...sides(corners.map(clipped))) >= 2 ? mark : null;
  }

  #press(event) {
    const { stage, tool } = this;
    if (!stage.photo || event.button === 2) return;
    document.activeElement.blur();
    stage.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, placeOf(event));
    const point = stage.locate(placeOf(event));
    stage.draft = null; // A second finger turns a stroke into a pinch.
    if (this.#pointers.size > 1 || tool === "pan" || this.isPanning || event.button === 1) return stage.draw();
    if (tool === "eyedropper") {
      this.#pointers.clear();
      return isInside(point) && this.onColor(stage.colorAt(point));
    }
    const radius = Math.min(this.brush / stage.view.width, 1);
    stage.draft = { kind: tool === "select" ? "box" : tool, points: [point], radius, class_id: this.classId };
    stage.draw();
  }

  #move(event) {
    const { stage } = this;
    const [before, now] = [this.#pointers.get(event.pointerId), placeOf(event)];
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.#cursor = event.pointerType === "touch" ? null : now;
    if (before) {
      this.#pointers.set(event.pointerId, now);
      if (stage.draft) {
        const { kind, points } = stage.draft;
        points[kind === "box" ? 1 : Math.min(points.length, MAX_POINTS - 1)] = stage.locate(now);
      } else {
        const [from, to] = other ? [middle(before, other), middle(now, other)] : [before, now];
        stage.pan(to[0] - from[0], to[1] - from[1]);
        if (other) stage.zoom(Math.max(distance(now, other), 1) / Math.max(distance(before, other), 1), to);
      }
    }
    this.showBrush();
  }
}
