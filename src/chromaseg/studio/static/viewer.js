// Fetches what the stage shows: the photo, its layer, and both again in detail when zoomed in.

import { Refusal, bitmap, request, serial } from "./api.js";
import { Stage } from "./stage.js";

const REST_MILLISECONDS = 150; // The detail is fetched once the stage has stood still this long.

export class Viewer {
  view = "overlay";
  measures = null; // Of the layer that is shown.
  error = ""; // Why the photo cannot be shown.
  #photo = "";
  #revision = "";
  #layerKey = "";
  #detailKey = "";
  #timer;

  constructor(canvas, onChange) {
    this.onChange = onChange;
    this.stage = new Stage(canvas, () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(this.#loadDetail, REST_MILLISECONDS);
    });
  }

  get isBusy() {
    return Boolean(this.#photo) && !this.error && this.#layerKey !== this.#wantedLayer;
  }

  // Also tries again whatever has failed for want of a server.
  show(photo, revision) {
    if (photo !== this.#photo) {
      Object.assign(this.stage, { photo: null, layer: null, detail: null });
      this.#layerKey = this.#detailKey = this.error = "";
      this.measures = null;
      delete this.stage.canvas.dataset.revision;
    }
    this.#photo = photo;
    this.#revision = revision;
    if (!this.isBusy) return;
    this.#loadPhoto();
    this.#loadLayer();
  }

  get #wantedLayer() {
    return `${this.view}/${this.#revision}`;
  }

  #loadPhoto = this.#loader(async (fetchImage) => {
    if (this.stage.photo) return;
    const [photo, headers] = await fetchImage("image");
    Object.assign(this.stage, { photo, size: JSON.parse(headers.get("X-Size")) }).fit();
    this.#loadLayer();
  });

  #loadLayer = this.#loader(async (fetchImage) => {
    const key = this.#wantedLayer;
    if (!this.stage.photo || key === this.#layerKey) return;
    const [layer, headers] = await fetchImage(`layer?view=${this.view}`);
    this.measures = JSON.parse(headers.get("X-Measures"));
    this.#layerKey = key;
    Object.assign(this.stage, { layer, detail: null });
    this.onChange();
    this.stage.canvas.dataset.revision = this.measures.revision;
    this.#loadDetail();
  });

  #loadDetail = this.#loader(async (fetchImage) => {
    const { stage, view } = this;
    const [box, layerKey] = [stage.detailBox, this.#layerKey];
    if (!box || view === "regions" || this.isBusy || this.#detailKey === `${layerKey}/${box}`) return;
    const query = box.map((place) => `box=${place}`).join("&");
    const [[photo], [layer]] = await Promise.all([`image?${query}`, `layer?view=${view}&${query}`].map(fetchImage));
    if (layerKey !== this.#layerKey) return;
    this.#detailKey = `${layerKey}/${box}`;
    stage.detail = { box, photo, layer };
    stage.draw();
  });

  // A serial task, which ends early if another photo is opened meanwhile.
  #loader(task) {
    return serial(async () => {
      const photo = this.#photo;
      const fetchImage = async (path) => {
        const response = await request("GET", `photos/${photo}/${path}`);
        const image = await bitmap(response);
        if (photo !== this.#photo) throw new Error("outdated");
        return [image, response.headers];
      };
      if (!photo || this.error) return;
      await task(fetchImage).catch((error) => {
        if (!(error instanceof Refusal) || photo !== this.#photo) return;
        this.error = error.message;
        this.onChange();
      });
    });
  }
}
