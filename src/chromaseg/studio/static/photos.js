// The list of photos, its order, and which one is open.

import { json, serial } from "./api.js";
import { tell } from "./messages.js";

// Accepted photos come last, after those that have no confidence yet.
const rank = ({ status, confidence }) => (status === "accepted" ? 3 : (confidence ?? 2));

export class Photos {
  list = { version: "", photos: [], unread: 0, absent: 0 };
  current = null;
  isSorted = sessionStorage.sorted === "true";
  #places = new Map(); // By name, in the order of confidence.
  #visited = new Set();

  // `onOpen` is called before another photo becomes the current one.
  constructor(onOpen, onChange) {
    Object.assign(this, { onOpen, onChange });
  }

  refresh = serial(async () => {
    const list = await json("GET", `photos?known=${this.list.version}`);
    if (!list) return;
    this.list = list;
    // The order holds still while photos are being rated.
    if (list.photos.every((photo) => photo.rated)) this.#sort();
    this.open(this.#successor());
  });

  get ordered() {
    const place = ({ name }) => this.#places.get(name) ?? this.#places.size;
    return this.isSorted ? this.list.photos.toSorted((a, b) => place(a) - place(b)) : this.list.photos;
  }

  // The least confident photo without marks. None comes again until all have had their turn.
  get doubtful() {
    const queue = this.list.photos.filter((x) => !x.status && x.confidence !== null && x.id !== this.current?.id);
    const fresh = queue.filter((photo) => !this.#visited.has(photo.id));
    return (fresh.length ? fresh : queue).reduce((a, b) => (a && a.confidence <= b.confidence ? a : b), null);
  }

  open(photo) {
    if (photo?.id !== this.current?.id) this.onOpen(photo);
    this.current = photo;
    if (photo) sessionStorage.photo = JSON.stringify(photo);
    this.onChange();
  }

  openDoubtful() {
    const photo = this.doubtful;
    if (this.#visited.has(photo.id)) this.#visited.clear();
    this.#visited.add(this.current?.id).add(photo.id);
    this.open(photo);
  }

  step(steps) {
    const { ordered } = this;
    this.open(ordered[ordered.indexOf(this.current) + steps] ?? this.current);
  }

  sortByConfidence(isSorted) {
    sessionStorage.sorted = this.isSorted = isSorted;
    this.#sort();
    this.onChange();
  }

  #sort() {
    const sorted = this.list.photos.toSorted((a, b) => rank(a) - rank(b));
    this.#places = new Map(sorted.map(({ name }, place) => [name, place]));
  }

  // The open photo in the new list, even under another name or after a reload.
  #successor() {
    const { photos, unread } = this.list;
    const last = this.current ?? JSON.parse(sessionStorage.photo ?? "null");
    const twins = photos.filter((photo) => photo.id === last?.id);
    if (twins.length) return twins.find((photo) => photo.name === last.name) ?? twins[0];
    if (last && unread) return this.current;
    if (this.current) tell(`${last.name} has changed or is gone. Any marks on it are kept.`, "hint");
    return photos.find((photo) => photo.name === last?.name) ?? photos[0] ?? null;
  }
}
