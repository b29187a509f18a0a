// Messages over the stage. They stack, and a click dismisses one.

import { $, element } from "./dom.js";

const MILLISECONDS = { note: 6000, hint: 9000 }; // Other kinds stay.

// `action` is a label and a function, for a button in the message.
export function tell(text, kind = "note", action = null) {
  for (const other of $("messages").children) {
    if (other.firstChild.textContent === text) other.remove();
  }
  const message = element("p", { className: kind, onclick: () => message.remove() }, element("span", {}, text));
  if (action) message.append(element("button", { onclick: action[1] }, action[0]));
  message.append(element("button", { ariaLabel: "Dismiss" }, "×"));
  $("messages").append(message);
  message.scrollIntoView({ block: "nearest" });
  if (kind in MILLISECONDS) setTimeout(() => message.remove(), MILLISECONDS[kind]);
}

export const complain = (error) => tell(error.message, "error");
