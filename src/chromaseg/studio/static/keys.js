// Keyboard shortcuts. A key clicks the button that has it as its `data-key`, or runs an action.

export function connectKeys(actions, onSpace) {
  document.onkeydown = (event) => {
    const { target } = event;
    let key = event.key.toLowerCase();
    if (target.matches("select, [type=text], [type=number]")) {
      if (key === "escape" || (key === "enter" && !target.form)) target.blur();
      return;
    }
    const isForControl = key === " " ? target.matches("button, input, summary") : key.startsWith("arrow") && target.matches("input");
    if (isForControl || ((event.ctrlKey || event.metaKey) && !event.altKey && !"zy".includes(key))) return;
    if (key === "z" && event.shiftKey) key = "y";
    if (event.altKey && key.startsWith("arrow")) return;
    const button = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
    const action = key === " " ? () => onSpace(true) : (actions[key] ?? (button && (() => button.click())));
    if (!action) return;
    event.preventDefault();
    action();
  };
  document.onkeyup = ({ key }) => key === " " && onSpace(false);
  window.onblur = () => onSpace(false);
  // A control that was used with the pointer gives the keys back.
  document.onpointerup = () =>
    setTimeout(() => document.activeElement.matches("button, summary, [type=range], [type=checkbox]") && document.activeElement.blur());
}
