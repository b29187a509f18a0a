// The canvas: shows a photo, a layer and marks; zooms and pans; turns gestures into marks.

const COLORS = { target: "#3dff8f", background: "#2f8dff", erase: "#000" };
const MARGIN = 16;
const TOOLBAR = 40;
const LONGEST_CLICK = 5; // In screen pixels. A longer drag is a box.

export class Stage {
  tool = "select";
  brush = 12; // The radius on the screen.
  panning = false;
  photo = null;
  layer = null;
  marks = [];
  #view = { x: 0, y: 0, width: 1, height: 1 };
  #draft = null;
  #drag = null;
  #cursor = null;
  #ink = document.createElement("canvas");

  constructor(canvas, onMark) {
    this.canvas = canvas;
    this.onMark = onMark;
    new ResizeObserver(() => this.fit()).observe(canvas);
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = (event) => this.#release(event);
    canvas.onpointercancel = canvas.onpointerleave = () => {
      this.#draft = this.#drag = this.#cursor = null;
      this.draw();
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
    };
  }

  fit() {
    const { canvas, photo } = this;
    this.#ink.width = canvas.width = canvas.clientWidth * devicePixelRatio;
    this.#ink.height = canvas.height = canvas.clientHeight * devicePixelRatio;
    if (photo) {
      const scale = Math.min(
        (canvas.clientWidth - 2 * MARGIN) / photo.width,
        (canvas.clientHeight - 2 * MARGIN - TOOLBAR) / photo.height,
      );
      const [width, height] = [photo.width * scale, photo.height * scale];
      const [x, y] = [canvas.clientWidth - width, canvas.clientHeight + TOOLBAR - height];
      this.#view = { x: x / 2, y: y / 2, width, height };
    }
    this.draw();
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const view = this.#view;
    const size = Math.max(view.width, view.height);
    factor = Math.min(Math.max(factor, 120 / size), 30000 / size);
    this.#view = {
      x: x + (view.x - x) * factor,
      y: y + (view.y - y) * factor,
      width: view.width * factor,
      height: view.height * factor,
    };
    this.draw();
  }

  draw() {
    const [pen, ink] = [this.canvas, this.#ink].map((canvas) => {
      const context = canvas.getContext("2d");
      context.reset();
      context.scale(devicePixelRatio, devicePixelRatio);
      return context;
    });
    if (!this.photo) return;
    const { x, y, width, height } = this.#view;
    for (const image of [this.photo, this.layer]) {
      if (image) pen.drawImage(image, x, y, width, height);
    }
    for (const mark of [...this.marks, this.#draft]) {
      if (mark) this.#drawMark(ink, mark);
    }
    pen.globalAlpha = 0.7;
    pen.drawImage(this.#ink, 0, 0, this.canvas.clientWidth, this.canvas.clientHeight);
    if (this.#cursor && this.tool in COLORS) {
      pen.strokeStyle = "#fff";
      pen.arc(...this.#cursor, this.brush, 0, 2 * Math.PI);
      pen.stroke();
    }
  }

  #drawMark(ink, { kind, points, radius }) {
    const { x, y, width, height } = this.#view;
    const spots = points.map(([u, v]) => [x + u * width, y + v * height]);
    ink.globalCompositeOperation = kind === "erase" ? "destination-out" : "source-over";
    ink.strokeStyle = COLORS[kind] ?? COLORS.target;
    ink.lineCap = ink.lineJoin = "round";
    ink.lineWidth = { box: 2, click: 10 }[kind] ?? 2 * radius * width;
    ink.beginPath();
    if (kind === "box") {
      const [[x0, y0], [x1, y1]] = [spots[0], spots.at(-1)];
      ink.rect(x0, y0, x1 - x0, y1 - y0);
    } else {
      ink.moveTo(spots[0][0] + 0.01, spots[0][1]); // A line of no length is not drawn.
      for (const spot of spots) ink.lineTo(...spot);
    }
    ink.stroke();
  }

  #locate({ offsetX, offsetY }) {
    const { x, y, width, height } = this.#view;
    const shares = [(offsetX - x) / width, (offsetY - y) / height];
    return shares.map((share) => Math.min(Math.max(share, -1), 2));
  }

  #press(event) {
    if (!this.photo || !event.isPrimary || event.button === 2) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.#drag = [event.offsetX, event.offsetY];
    if (this.tool === "pan" || this.panning || event.button === 1) return;
    const kind = this.tool === "select" ? "box" : this.tool;
    const radius = Math.min(this.brush / this.#view.width, 1);
    this.#draft = { kind, points: [this.#locate(event)], radius };
    this.draw();
  }

  #move(event) {
    if (!event.isPrimary) return;
    this.#cursor = [event.offsetX, event.offsetY];
    if (this.#draft) {
      const { kind, points } = this.#draft;
      points[kind === "box" ? 1 : points.length] = this.#locate(event);
    } else if (this.#drag) {
      this.#view.x += event.offsetX - this.#drag[0];
      this.#view.y += event.offsetY - this.#drag[1];
      this.#drag = this.#cursor;
    }
    this.draw();
  }

  #release(event) {
    if (!event.isPrimary) return;
    const [mark, start] = [this.#draft, this.#drag];
    this.#draft = this.#drag = null;
    if (!mark) return;
    const length = Math.hypot(event.offsetX - start[0], event.offsetY - start[1]);
    if (mark.kind === "box" && length < LONGEST_CLICK) {
      Object.assign(mark, { kind: "click", points: [mark.points[0]] });
    }
    const touchesPhoto = mark.points.some((point) => point.every((v) => v >= 0 && v <= 1));
    if (touchesPhoto || mark.kind === "box") this.onMark(mark);
    this.draw();
  }
}
