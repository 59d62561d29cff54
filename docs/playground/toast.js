// One line for the reader, at the foot of the screen, wherever they have scrolled to.
import { h } from "../assets/lessonkit/try/dom.js";

export const button = (label, onclick, kind = "") => h("button", { type: "button", class: `lk-try-button ${kind}`, onclick }, label);

export class Toast {
  element = h("p", { class: "pg-message", role: "status" });
  #passing = true; // whether the reader's next change may take it away

  /** `actions` has a function for each button's label. A message with none goes at the next change, or after `seconds`. */
  say(words, actions = {}, seconds = null) {
    clearTimeout(this.timer);
    const buttons = Object.entries({ ...actions, Close() {} }).map(([label, act]) => button(label, () => (this.clear(), act())));
    this.element.replaceChildren(h("span", {}, words), ...(seconds ? [] : buttons));
    this.#passing = buttons.length === 1;
    if (seconds) this.timer = setTimeout(() => this.clear(), 1000 * seconds);
  }

  clear(onlyIfPassing = false) {
    if (this.#passing || !onlyIfPassing) this.element.replaceChildren();
  }
}
