// The canvas: shows a photo, its layer and its marks, at any zoom.

import { clipped, drawMarks } from "./ink.js";

const MARGIN = 16;
const TOOLBAR = 40;

export class Stage {
  photo = null; // A bitmap, which may be smaller than `size`.
  size = [1, 1];
  layer = null;
  detail = null; // A `box` of the photo in full resolution: its `photo` and `layer`.
  marks = [];
  colors = {};
  draft = null;
  brushOutline = null; // x, y and radius.
  view = { x: 0, y: 0, width: 1, height: 1 };
  #isFitted = true;
  #frame = 0;
  #drawn = [];
  #ink = document.createElement("canvas");

  constructor(canvas, onMove) {
    Object.assign(this, { canvas, onMove });
    new ResizeObserver(() => this.#resize()).observe(canvas);
  }

  fit() {
    const { clientWidth, clientHeight } = this.canvas;
    const room = [clientWidth - 2 * MARGIN, clientHeight - 2 * MARGIN - TOOLBAR];
    const scale = Math.min(room[0] / this.size[0], room[1] / this.size[1]);
    const [width, height] = this.size.map((side) => side * scale);
    this.#show({ x: (clientWidth - width) / 2, y: (clientHeight + TOOLBAR - height) / 2, width, height });
    this.#isFitted = true;
  }

  zoom(factor, [x, y] = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    const { view } = this;
    const side = Math.max(view.width, view.height);
    factor = Math.min(Math.max(factor, 120 / side), Math.max(30000, 8 * Math.max(...this.size)) / side);
    const [width, height] = [view.width * factor, view.height * factor];
    this.#show({ x: x + (view.x - x) * factor, y: y + (view.y - y) * factor, width, height });
  }

  pan(dx, dy) {
    this.#show({ ...this.view, x: this.view.x + dx, y: this.view.y + dy });
  }

  // From a place on the canvas to shares of the photo.
  locate([x, y]) {
    const { view } = this;
    const shares = [(x - view.x) / view.width, (y - view.y) / view.height];
    return shares.map((share) => +Math.min(Math.max(share, -1), 2).toFixed(6));
  }

  // The visible pixels of the photo, if its bitmap is too coarse for them.
  get detailBox() {
    const { photo, size, view, canvas } = this;
    if (!photo || photo.width >= Math.min(size[0], view.width * devicePixelRatio) || this.#isFitted) return null;
    const corners = [[0, 0], [canvas.clientWidth, canvas.clientHeight]].flatMap((x) => clipped(this.locate(x)));
    const box = corners.map((share, i) => (i < 2 ? Math.floor : Math.ceil)(share * size[i % 2]));
    return box[0] < box[2] && box[1] < box[3] ? box : null;
  }

  // The mean color around a point, as a hex code.
  colorAt([u, v]) {
    const pen = new OffscreenCanvas(3, 3).getContext("2d");
    pen.drawImage(this.photo, 1 - Math.floor(u * this.photo.width), 1 - Math.floor(v * this.photo.height));
    const sums = [0, 0, 0, 0];
    pen.getImageData(0, 0, 3, 3).data.forEach((value, i) => (sums[i % 4] += value));
    const levels = sums.slice(0, 3).map((sum) => Math.round((255 * sum) / sums[3]));
    return `#${levels.map((level) => level.toString(16).padStart(2, "0")).join("")}`;
  }

  // At the next frame, however often it is asked for.
  draw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#paint();
    });
  }

  // Draws only if something has changed, since the page is updated at every poll.
  showMarks(marks, colors) {
    const parts = [this.photo, this.layer, JSON.stringify([marks.map((mark) => mark.id), colors])];
    if (parts.some((part, index) => part !== this.#drawn[index])) this.draw();
    Object.assign(this, { marks, colors });
    this.#drawn = parts;
  }

  #paint() {
    const [pen, ink] = [this.canvas, this.#ink].map((canvas) => {
      const context = canvas.getContext("2d");
      context.reset();
      context.scale(devicePixelRatio, devicePixelRatio);
      return context;
    });
    if (!this.photo) return;
    const scale = this.view.width / this.size[0];
    pen.imageSmoothingEnabled = scale < 4;
    for (const { box, photo, layer } of [{ ...this, box: [0, 0, ...this.size] }, this.detail].filter(Boolean)) {
      const [x0, y0, x1, y1] = box.map((place) => place * scale);
      for (const image of [photo, layer].filter(Boolean)) {
        pen.drawImage(image, this.view.x + x0, this.view.y + y0, x1 - x0, y1 - y0);
      }
    }
    drawMarks(ink, [...this.marks, this.draft].filter(Boolean), this.colors, this.view);
    pen.globalAlpha = 0.7;
    pen.drawImage(this.#ink, 0, 0, this.canvas.clientWidth, this.canvas.clientHeight);
    if (this.brushOutline) {
      pen.strokeStyle = "#fff";
      pen.arc(...this.brushOutline, 0, 2 * Math.PI);
      pen.stroke();
    }
  }

  #show(view) {
    this.view = view;
    this.#isFitted = false;
    this.draw();
    this.onMove();
  }

  // A zoomed photo keeps its scale and its center.
  #resize() {
    const { canvas } = this;
    const growth = [canvas.clientWidth - canvas.width / devicePixelRatio, canvas.clientHeight - canvas.height / devicePixelRatio];
    this.#ink.width = canvas.width = canvas.clientWidth * devicePixelRatio;
    this.#ink.height = canvas.height = canvas.clientHeight * devicePixelRatio;
    if (this.#isFitted) this.fit();
    else this.pan(growth[0] / 2, growth[1] / 2);
    this.#paint(); // A new size has cleared the canvas.
  }
}
