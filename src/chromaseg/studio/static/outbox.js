// Operations on their way to the server. They are sent in order, and again until it answers. The
// browser keeps them meanwhile, so they outlast a reload, a closed tab and a stopped server.

import { Refusal, request, sleep } from "./api.js";

const RETRY_MILLISECONDS = 500;

export class Outbox {
  problem = "";
  #isSending = false;

  // An operation stays pending until `onAnswer(refusal)` has resolved.
  constructor(project, onAnswer, onChange) {
    Object.assign(this, { project, onAnswer, onChange });
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#key("")));
    this.pending = keys.sort().flatMap((key) => JSON.parse(localStorage.getItem(key)) ?? []);
    addEventListener("beforeunload", (event) => {
      const isUnkept = ({ id }) => !localStorage.getItem(this.#key(id));
      if (this.problem && this.pending.some(isUnkept)) event.preventDefault();
    });
    this.#send();
  }

  // Ids must sort by time.
  add(operation) {
    this.pending.push(operation);
    this.#send();
    try {
      localStorage.setItem(this.#key(operation.id), JSON.stringify(operation));
    } catch {
      // The storage is full. Leaving the page then asks first.
    }
  }

  #key(id) {
    return `outbox/${this.project}/${id}`;
  }

  async #send() {
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.pending.length) {
      const [operation] = this.pending;
      try {
        const refusal = await request("POST", `operations?project=${this.project}`, operation).then(
          () => null,
          (error) => (error instanceof Refusal ? error : Promise.reject(error)),
        );
        await this.onAnswer(refusal);
        localStorage.removeItem(this.#key(this.pending.shift().id));
        this.problem = "";
      } catch (error) {
        this.problem = error.message;
      }
      this.onChange();
      if (this.problem) await sleep(RETRY_MILLISECONDS);
    }
    this.#isSending = false;
  }
}
