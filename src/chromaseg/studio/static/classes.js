// The list of classes, each with its color, name, key, share and number of objects.

import { $, counted, element, percent, showChildren, showText, showValue } from "./dom.js";
import { tell } from "./messages.js";

const KEYS = "qwrtuiopdfgjklvm"; // The letters that no tool has.

export class ClassList {
  #activeId = sessionStorage.activeClass;
  #rows = new Map();

  constructor(project, onChoice) {
    Object.assign(this, { project, onChoice });
    $("add-class").onclick = () => this.#add();
  }

  get active() {
    const { classes } = this.project;
    return classes.find((one) => one.id === this.#activeId) ?? classes[0];
  }

  show(measures) {
    const { classes } = this.project;
    const rows = classes.map(({ id, name, color }, index) => {
      const row = this.#rows.get(id) ?? this.#row(id);
      const [keyButton, colorInput, nameInput, numbers, deleteButton] = row.children;
      const { share, objects } = measures?.classes[id] ?? { share: 0, objects: 0 };
      keyButton.dataset.key = KEYS[index];
      keyButton.ariaPressed = id === this.active.id;
      showText(keyButton, KEYS[index]?.toUpperCase() ?? "");
      showValue(colorInput, color);
      showValue(nameInput, name);
      showText(numbers, measures ? `${percent(share)}\n${counted(objects, "object")}` : "–");
      deleteButton.disabled = classes.length === 1;
      return row;
    });
    showChildren($("classes"), rows);
    $("add-class").disabled = classes.length >= KEYS.length;
    document.body.style.setProperty("--class", this.active.color);
  }

  #row(id) {
    const editor = (field, properties) =>
      element("input", {
        ...properties,
        onchange: ({ target }) => {
          this.#edit(id, { [field]: target.value });
          target.blur();
        },
      });
    const row = element(
      "li",
      {},
      element("button", { className: "key", title: "Mark this class", onclick: () => this.#choose(id) }),
      editor("color", { type: "color", ariaLabel: "The class's color" }),
      editor("name", { type: "text", maxLength: 60, ariaLabel: "The class's name", onfocus: () => this.#choose(id) }),
      element("output"),
      element("button", { className: "delete", title: "Delete this class", onclick: () => this.#delete(id) }, "×"),
    );
    this.#rows.set(id, row);
    return row;
  }

  #choose(id) {
    sessionStorage.activeClass = this.#activeId = id;
    this.onChoice();
  }

  #add() {
    const { classes, state } = this.project;
    const id = crypto.randomUUID().slice(0, 8);
    const color = state.colors.find((free) => classes.every((one) => one.color !== free));
    this.#edit(id, { name: `class ${classes.length + 1}`, color });
    const nameInput = this.#rows.get(id).children[2];
    nameInput.focus();
    nameInput.select();
    this.#choose(id);
  }

  #delete(id) {
    const { name } = this.project.classes.find((one) => one.id === id);
    this.#edit(id, { deleted: true });
    tell(`Deleted ${name}, with its marks.`, "lasting", ["Undo", () => this.#edit(id, { deleted: false })]);
  }

  #edit(id, fields) {
    this.project.send({ type: "class", class_id: id, ...fields });
  }
}
