// The project as the page shows it: the server's state, and over it the pending operations.

import { json, serial } from "./api.js";
import { tell } from "./messages.js";
import { Outbox } from "./outbox.js";

const randomId = () => crypto.randomUUID().slice(0, 8);
const TAB = (sessionStorage.tab ??= randomId());

export class Project {
  state = null;
  photo = ""; // The id of the photo whose marks are fetched.
  #outbox = null;
  #problem = "";
  #time = 0;

  constructor(onChange) {
    this.onChange = onChange;
  }

  refresh = serial(async () => {
    try {
      const state = await json("GET", `state?photo=${this.photo}`);
      if (this.state && state.project !== this.state.project) return location.reload();
      this.state = state;
      this.#problem = "";
      this.#outbox ??= new Outbox(state.project, (refusal) => this.#answered(refusal), this.onChange);
    } catch (error) {
      this.#problem = error.message;
      throw error;
    } finally {
      this.onChange();
    }
  });

  get pending() {
    return this.#outbox?.pending ?? [];
  }

  get problem() {
    return this.#problem || this.#outbox?.problem;
  }

  get classes() {
    const classes = new Map(this.state.classes.map((one) => [one.id, one]));
    for (const { type, id, class_id, ...fields } of this.pending) {
      if (type === "class") classes.set(class_id, { ...classes.get(class_id), ...fields, id: class_id });
    }
    return [...classes.values()].filter((one) => !one.deleted);
  }

  get settings() {
    const changes = this.pending.map((x) => ({ settings: x, start: { start: x.name } })[x.type]);
    return Object.assign({}, this.state, ...changes);
  }

  // The photo's marks and accepted masks that are not undone, oldest first.
  get marks() {
    const classIds = this.classes.map((one) => one.id);
    const hasClass = (mark) => ["target", "click", "box"].includes(mark.kind);
    return this.#history.filter((x) => !x.undone && (!hasClass(x) || classIds.includes(x.class_id)));
  }

  // This tab's own last mark comes before those of other tabs.
  get undoable() {
    const { marks } = this;
    return marks.findLast((mark) => mark.id.endsWith(TAB)) ?? (this.state.photo === this.photo ? marks.at(-1) : null);
  }

  get redoable() {
    const id = this.#redoStack.at(-1);
    return this.#history.find((mark) => mark.id === id);
  }

  send(operation) {
    this.#time = Math.max(Date.now(), this.#time + 1);
    this.#outbox.add({ ...operation, id: `${this.#time}-${randomId()}-${TAB}` });
    this.onChange();
  }

  add(mark) {
    this.#redoStack = [];
    this.send({ ...mark, photo: this.photo });
  }

  undo(mark = this.undoable) {
    this.#redoStack = [...this.#redoStack, mark.id];
    this.send({ type: "switch", mark: mark.id, undone: true });
  }

  redo() {
    const { id } = this.redoable;
    this.#redoStack = this.#redoStack.slice(0, -1);
    this.send({ type: "switch", mark: id, undone: false });
  }

  get #history() {
    const stored = this.state.photo === this.photo ? this.state.marks : [];
    const marks = new Map(stored.map((mark) => [mark.id, mark]));
    for (const operation of this.pending) {
      const { id, type, photo, mark, undone } = operation;
      if (photo === this.photo && !marks.has(id)) marks.set(id, operation);
      if (type === "switch" && marks.has(mark)) marks.set(mark, { ...marks.get(mark), undone });
    }
    return [...marks.values()];
  }

  get #redoStack() {
    return JSON.parse(sessionStorage[`redo/${this.photo}`] ?? "[]");
  }

  set #redoStack(ids) {
    sessionStorage[`redo/${this.photo}`] = JSON.stringify(ids);
  }

  #answered(refusal) {
    if (refusal) tell(refusal.message, "hint");
    return this.refresh();
  }
}
