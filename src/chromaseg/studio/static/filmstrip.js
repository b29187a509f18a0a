// The row of thumbnails. Only those in sight are fetched, one at a time, so strokes never queue.

export class Filmstrip {
  #visible = new Set();
  #revision = null;
  #loading = false;
  #observer;

  constructor(element, onOpen) {
    this.element = element;
    this.onOpen = onOpen;
    this.#observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        this.#visible[isIntersecting ? "add" : "delete"](target);
      }
      this.#load();
    });
  }

  // Photos are only ever added, at the end.
  extend(names) {
    for (let number = this.element.children.length; number < names.length; number++) {
      const [button, image, label] = ["button", "img", "span"].map((tag) => document.createElement(tag));
      button.title = label.textContent = names[number];
      button.dataset.number = number;
      button.onclick = () => this.onOpen(number);
      image.alt = "";
      button.append(image, label);
      this.element.append(button);
      this.#observer.observe(button);
    }
  }

  highlight(number) {
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.element.children[number].setAttribute("aria-current", "true");
    this.element.children[number].scrollIntoView({ inline: "nearest", block: "nearest" });
  }

  // `badges` maps photo numbers to short labels.
  label(badges) {
    for (const button of this.element.querySelectorAll("[data-badge]")) delete button.dataset.badge;
    for (const [number, text] of badges) this.element.children[number]?.setAttribute("data-badge", text);
  }

  // With null, fetching pauses.
  show(revision) {
    this.#revision = revision;
    this.#load();
  }

  async #load() {
    const revision = this.#revision;
    const button = [...this.#visible].find((one) => one.dataset.revision !== String(revision));
    if (this.#loading || revision === null || !button) return;
    this.#loading = true;
    button.dataset.revision = revision;
    const image = button.firstChild;
    image.src = `/api/photos/${button.dataset.number}/thumbnail?revision=${revision}`;
    await image.decode().catch(() => image.removeAttribute("src"));
    this.#loading = false;
    this.#load();
  }
}
