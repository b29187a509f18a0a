// The row of thumbnails. Only those in sight are fetched, one at a time, so strokes never queue.

import { element, showChildren, showText } from "./dom.js";

export class Filmstrip {
  #buttons = new Map(); // By the photo's id and name.
  #visible = new Set();
  #shown = [];
  #revision = null;
  #isLoading = false;
  #observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) this.#visible[isIntersecting ? "add" : "delete"](target);
    this.#load();
  });

  constructor(strip, photos) {
    Object.assign(this, { strip, photos });
  }

  // With a null revision, only missing thumbnails are fetched.
  show(revision) {
    const { list, current, isSorted } = this.photos;
    const shown = [list, current, isSorted];
    if (shown.some((part, index) => part !== this.#shown[index])) this.#arrange();
    this.#shown = shown;
    this.#revision = revision;
    this.#load();
  }

  #arrange() {
    const { ordered, current, isSorted } = this.photos;
    const [old, scroll] = [this.#buttons, this.strip.scrollLeft];
    this.#buttons = new Map();
    let currentButton = null;
    for (const photo of ordered) {
      const key = `${photo.id}/${photo.name}`;
      const button = old.get(key) ?? this.#button(photo);
      old.delete(key);
      this.#buttons.set(key, button);
      button.onclick = () => this.photos.open(photo);
      button.ariaCurrent = photo === current;
      Object.assign(button.dataset, { status: photo.status, rated: photo.rated });
      showText(button.lastChild, photo.confidence?.toFixed(2) ?? (photo.rated ? "unreadable" : ""));
      if (photo === current) currentButton = button;
    }
    for (const button of old.values()) {
      this.#observer.unobserve(button);
      this.#visible.delete(button);
    }
    showChildren(this.strip, [...this.#buttons.values()]);
    this.strip.scrollLeft = scroll;
    if (currentButton && (current.name !== this.#shown[1]?.name || isSorted !== this.#shown[2])) {
      const left = currentButton.offsetLeft - (this.strip.clientWidth - currentButton.offsetWidth) / 2;
      this.strip.scrollTo({ left });
    }
  }

  #button({ id, name }) {
    const parts = [element("img", { alt: "" }), element("span", {}, name), element("b", { title: "Confidence" })];
    const button = element("button", { title: name }, ...parts);
    button.dataset.photo = id;
    this.#observer.observe(button);
    return button;
  }

  async #load() {
    const revision = this.#revision;
    const isDue = ({ dataset }) => !dataset.revision || (revision && dataset.revision !== revision);
    const button = [...this.#visible].find(isDue);
    if (this.#isLoading || !button) return;
    this.#isLoading = true;
    button.dataset.revision = revision ?? "none";
    const image = button.firstChild;
    image.src = `/api/photos/${button.dataset.photo}/thumbnail?revision=${revision}`;
    await image.decode().catch(() => image.removeAttribute("src"));
    this.#isLoading = false;
    this.#load();
  }
}
