// Saves the target, and exports masks and marks.

import { json, sleep } from "./api.js";
import { $, counted, element, showText } from "./dom.js";
import { complain, tell } from "./messages.js";

const LISTED_FAILURES = 5;

export class Output {
  #isSaving = false;
  #export = null; // The one that this tab has started, until it is downloaded.

  constructor(project, onChange) {
    Object.assign(this, { project, onChange });
    $("saving").onsubmit = (event) => {
      event.preventDefault();
      document.activeElement.blur();
      this.#save();
    };
    $("copy").onclick = () => navigator.clipboard.writeText($("command").textContent).then(() => tell("Copied."), complain);
    $("export").onclick = () => {
      const extras = [...$("extras").querySelectorAll(":checked")].map((box) => box.value);
      const [split, size, grid] = [$("split").checked, $("pixel-size").value, $("grid").value];
      if (!$("grid").validity.valid) return tell("A grid is rows and columns, as in 4x5.", "hint");
      const measuring = { split, pixel_size: size ? +size : null, grid: grid ? grid.split("x").map(Number) : null };
      this.#startExport({ extras, ...measuring }).catch(complain);
    };
    $("export-marks").onclick = () => this.#startExport({ marks: true }).catch(complain);
  }

  show(hasTarget) {
    const { extras, examples, export: status } = this.project.state;
    if (!$("extras").children.length) {
      const box = (value) => element("input", { type: "checkbox", value });
      $("extras").append(...extras.map((name) => element("label", {}, box(name), name)));
    }
    if (this.project.pending.length) $("saved").hidden = true; // What was saved is outdated.
    const isRunning = Boolean(status?.running);
    $("save").disabled = !hasTarget || this.#isSaving;
    showText($("save"), this.#isSaving ? "Saving…" : "Save target");
    $("export").disabled = !hasTarget || isRunning;
    $("export-marks").disabled = !examples || isRunning;
    $("exporting").hidden = !isRunning;
    if (isRunning) {
      Object.assign($("export-progress"), { value: status.done, max: status.total || 1 });
      showText($("export-count"), status.total ? `${status.done} of ${status.total}` : "Preparing…");
    } else if (this.#export && status?.id === this.#export.id) {
      this.#finishExport(status);
    }
  }

  // Whatever was marked before the click belongs in the output.
  async #afterMarks(path, body) {
    while (this.project.pending.length && !this.project.problem) await sleep(50);
    if (this.project.pending.length) throw new Error(this.project.problem);
    return json("POST", path, body);
  }

  async #save() {
    this.#isSaving = true;
    this.onChange();
    try {
      const { name, command } = await this.#afterMarks("target", { name: $("name").value });
      this.#showCommand(`Saved ${name}. To run it:`, command);
    } catch (error) {
      complain(error);
    }
    this.#isSaving = false;
    this.onChange();
  }

  async #startExport(choices) {
    this.#export = await this.#afterMarks("export", choices);
    await this.project.refresh();
  }

  #finishExport({ total, failures, error }) {
    const { command } = this.#export;
    this.#export = null;
    if (error) return tell(`The export failed: ${error}`, "error");
    element("a", { href: "/api/export", download: "" }).click();
    if (command) this.#showCommand("To teach from the marks, unpack them and run:", command);
    const done = `Exported ${counted(total - failures.length, "photo")}`;
    if (!failures.length) return tell(`${done}.`);
    const listed = failures.slice(0, LISTED_FAILURES).join("\n");
    tell(`${done}; ${failures.length} failed, as results.csv lists.\n${listed}`, "error");
  }

  #showCommand(caption, command) {
    showText($("caption"), caption);
    showText($("command"), command);
    $("saved").hidden = false;
    $("saved").scrollIntoView({ block: "nearest" });
  }
}
