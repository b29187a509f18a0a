"use strict";

const PAGE_SIZE = 120;
const byId = (id) => document.getElementById(id);
const { target, classes, photos } = JSON.parse(byId("data").textContent);
const done = photos.filter((photo) => !photo.error);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
let shown = [], page = 0, current = 0, dots = [];

for (const photo of done) {
  photo.cover = sum(photo.coverages);
  // The camera's clock, whatever the reader's time zone.
  photo.time = photo.captured ? Date.parse(`${photo.captured.slice(0, 19)}Z`) : null;
}
const dated = done.filter((photo) => photo.time !== null);
const counted = done.filter((photo) => photo.objects !== null);
const SORT_KEYS = {
  "Least confident": (photo) => photo.confidence,
  Name: (photo) => photo.order,
  "Most cover": (photo) => -photo.cover,
  "Least cover": (photo) => photo.cover,
  ...(dated.length && { Time: (photo) => photo.time ?? Number.MAX_VALUE }),
  ...(counted.length && { "Most objects": (photo) => -photo.objects }),
};

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function caption(photo) {
  if (photo.error) return [photo.path, element("small", {}, `Error: ${photo.error}`)];
  const facts = [
    ...photo.coverages.map((x, i) => `${classes.length > 1 ? classes[i].name : "cover"} ${percent(x)}`),
    photo.objects !== null && count(photo.objects, "object"),
    `confidence ${photo.confidence.toFixed(2)}`,
    photo.captured?.replace("T", " "),
  ];
  const flags = element("small", { className: "flags" }, photo.flags);
  return [photo.path, element("small", {}, facts.filter(Boolean).join(" · ")), flags];
}

function card(photo) {
  const src = photo.pictures[0];
  const picture = src ? [element("img", { loading: "lazy", alt: "", src })] : [];
  const className = photo.error ? "card error" : "card";
  return element("button", { className, onclick: () => view(photo) }, ...picture, ...caption(photo));
}

function showPage(number) {
  page = number;
  const start = page * PAGE_SIZE, part = shown.slice(start, start + PAGE_SIZE);
  byId("cards").replaceChildren(...part.map(card));
  byId("range").textContent = `${part.length && start + 1}–${start + part.length} of ${shown.length}`;
  byId("previous-page").disabled = page === 0;
  byId("next-page").disabled = start + PAGE_SIZE >= shown.length;
  scrollTo(0, Math.min(scrollY, byId("chart").offsetTop + byId("chart").offsetHeight));
}

function arrange() {
  const key = SORT_KEYS[byId("sort").value], wanted = byId("filter").value.toLowerCase();
  const matches = (x) => `${x.path} ${x.flags} ${x.error ?? ""}`.toLowerCase().includes(wanted);
  const sorted = [...done].sort((a, b) => key(a) - key(b) || a.order - b.order);
  shown = [...photos.filter((photo) => photo.error), ...sorted].filter(matches);
  showPage(0);
  plot();
}

function view(photo) {
  if (!photo) return;
  current = shown.indexOf(photo);
  const [thumbnail, preview = thumbnail, tint] = photo.pictures;
  for (const [id, source] of [["photo", preview], ["tint", tint]]) {
    if (source) byId(id).src = source;
    byId(id).hidden = !source || (id === "tint" && !byId("show-tint").checked);
  }
  byId("caption").className = photo.error ? "error" : "";
  byId("caption").replaceChildren(...caption(photo));
  if (!byId("viewer").open) byId("viewer").showModal();
}

function zoom(event) {
  const stage = byId("stage"), box = stage.getBoundingClientRect();
  if (stage.classList.toggle("zoomed")) {
    stage.scrollTo(2 * (event.clientX - box.x), 2 * (event.clientY - box.y));
  }
}

function plot() {
  const good = shown.filter((photo) => !photo.error), timed = good.filter((x) => x.time !== null);
  const overTime = 2 * timed.length > good.length && timed.some((x) => x.time !== timed[0].time);
  const points = overTime ? timed : good, place = (photo) => (overTime ? photo.time : photo.order);
  byId("chart").hidden = done.length < 2;
  byId("chart-title").textContent = overTime
    ? `Cover over time, in ${count(timed.length, "dated photo")}`
    : "Cover across the batch, by name";
  const canvas = byId("plot"), width = canvas.clientWidth, height = canvas.clientHeight;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  dots = [];
  if (!points.length) return;

  const first = points.reduce((a, b) => (place(b) < place(a) ? b : a));
  const last = points.reduce((a, b) => (place(b) > place(a) ? b : a));
  const most = points.reduce((top, photo) => Math.max(top, ...photo.coverages), 0.001);
  const top = [0.004, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8].find((x) => x >= most) ?? 1;
  const x = (at) => 60 + ((at - place(first)) / (place(last) - place(first) || 1)) * (width - 70);
  const y = (share) => height - 24 - (share / top) * (height - 36);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  for (const share of [0, 1, 2, 3, 4].map((step) => (step * top) / 4)) {
    pen.fillStyle = "#3a3f4c";
    pen.fillRect(52, y(share), width, 1);
    pen.fillStyle = "#a3a9b8";
    pen.fillText(percent(share), 0, y(share) + 4);
  }
  for (const step of overTime && width > 700 ? [0, 0.25, 0.5, 0.75, 1] : [0, 1]) {
    const at = place(first) + step * (place(last) - place(first));
    const time = new Date(at).toISOString().slice(0, 16).replace("T", " ");
    pen.textAlign = { 0: "left", 1: "right" }[step] ?? "center";
    pen.fillText(overTime ? time : (step ? last : first).path, x(at), height - 4, width / 2.5);
  }
  const radius = points.length > 500 ? 1.5 : 3.5;
  for (const photo of points) {
    photo.coverages.forEach((share, index) => {
      const dot = { x: x(place(photo)), y: y(share), photo };
      dots.push(dot);
      pen.fillStyle = classes[index].color;
      pen.beginPath();
      pen.arc(dot.x, dot.y, radius, 0, 2 * Math.PI);
      pen.fill();
    });
  }
}

function photoAt(event) {
  const distance = (dot) => Math.hypot(dot.x - event.offsetX, dot.y - event.offsetY);
  return dots.reduce((a, b) => (distance(b) < distance(a) ? b : a), dots[0])?.photo;
}

const failed = photos.length - done.length;
const totals = [
  count(photos.length, "photo"),
  `${done.length.toLocaleString("en")} done`,
  `${done.filter((photo) => photo.flags).length.toLocaleString("en")} flagged`,
  done.length && `mean cover ${percent(sum(done.map((photo) => photo.cover)) / done.length)}`,
  counted.length && count(sum(counted.map((photo) => photo.objects)), "object"),
];
document.title = `${target}: chromaseg results`;
byId("target").textContent = `Target: ${target}`;
byId("counts").append(
  `${totals.filter(Boolean).join(" · ")} · `,
  element("span", { className: failed ? "error" : "" }, count(failed, "error")),
);
for (const legend of document.querySelectorAll(".legend")) {
  legend.append(...classes.map((x) => element("span", { style: `border-color: ${x.color}` }, x.name)));
}
byId("sort").append(...Object.keys(SORT_KEYS).map((name) => new Option(name)));
byId("sort").onchange = byId("filter").oninput = arrange;
byId("previous-page").onclick = () => showPage(page - 1);
byId("next-page").onclick = () => showPage(page + 1);
byId("previous").onclick = () => view(shown[current - 1]);
byId("next").onclick = () => view(shown[current + 1]);
byId("close").onclick = () => byId("viewer").close();
byId("show-tint").onchange = () => view(shown[current]);
byId("stage").onclick = zoom;
byId("plot").onclick = (event) => view(photoAt(event));
byId("plot").onmousemove = (event) => (byId("plot").title = photoAt(event)?.path ?? "");
addEventListener("resize", plot);
addEventListener("keydown", (event) => {
  const id = { ArrowLeft: "previous", ArrowRight: "next", t: "show-tint", T: "show-tint" }[event.key];
  if (id && byId("viewer").open) byId(id).click();
});
arrange();
