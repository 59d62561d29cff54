// The controls for the settings. Each one reports a change, and shows whatever value it is given.
import { h } from "../assets/lessonkit/try/dom.js";
import { drawThumbnail } from "./boundary.js";
import { FEATURE_NAMES } from "./charts.js";
import { readValue } from "./link.js";

const LABELS = {
  noise: "Noise",
  size: "Training points",
  flips: "Flipped labels",
  depth: "Hidden layers",
  width: "Units a layer",
  activation: "Activation",
  optimiser: "Optimiser",
  lr: "Learning rate",
  batch: "Batch size",
  epochs: "Epochs",
  l1: "L1",
  decay: "L2 decay",
  dropout: "Dropout",
  patience: "Early stopping",
};
const WORDS = { relu: "ReLU", linear: "none", sgd: "SGD", adam: "Adam", xor: "XOR" };
export const REGULARISERS = ["l1", "decay", "dropout", "patience"];

function words(kind, value) {
  if (value === 0 && REGULARISERS.includes(kind)) return "off";
  if (kind === "batch") return value || "all";
  if (kind === "patience") return `patience ${value}`;
  return kind === "flips" ? `${value}%` : value.toLocaleString("en", { maximumSignificantDigits: 6 });
}

/** Such as "L1 0.01 + Dropout 0.5". */
export function describeRegularisers(settings, side) {
  const used = REGULARISERS.filter((kind) => settings[`${side}.${kind}`]);
  const describe = (kind) => (kind === "patience" ? LABELS[kind] : `${LABELS[kind]} ${settings[`${side}.${kind}`]}`);
  return used.map(describe).join(" + ") || "No regulariser";
}

/** Call `commit` when the reader moves a slider. A finger that lands on one may only be scrolling the page. */
function whenSlid(input, commit, putBack) {
  let touch = null; // where it began, and what it has turned out to be
  const settle = (kind) => ((touch.kind = kind), kind === "slide" && touch.value !== undefined && commit(touch.value));
  const follow = (type, listener) => input.addEventListener(type, listener, { passive: true });
  follow("touchstart", ({ touches: [{ clientX, clientY }] }) => (touch = { clientX, clientY }));
  follow("touchmove", ({ touches: [{ clientX, clientY }] }) => {
    const [across, down] = [Math.abs(clientX - touch.clientX), Math.abs(clientY - touch.clientY)];
    if (!touch.kind && Math.max(across, down) > 8) settle(across > down ? "slide" : "scroll");
  });
  follow("pointercancel", () => touch && (touch.kind ??= "scroll")); // the browser has begun to scroll
  for (const type of ["touchend", "touchcancel"]) {
    follow(type, () => (touch && !touch.kind && type === "touchend" && settle("slide"), (touch = null)));
  }
  input.oninput = () => {
    if (!touch || touch.kind === "slide") return commit(input.value);
    touch.value = input.value;
    putBack();
  };
}

export class Controls {
  #painters = [];
  #thumbnails = [];

  constructor(menu, onChange) {
    Object.assign(this, { menu, onChange });
  }

  show(settings) {
    for (const paint of this.#painters) paint(settings);
  }

  drawThumbnails() {
    for (const [canvas, points] of this.#thumbnails) drawThumbnail(canvas, points);
  }

  slider(name) {
    const [kind, side] = name.split(".").reverse();
    const offered = this.menu.choices[name];
    let stops = offered;
    const label = side ? `${LABELS[kind]} of ${side.toUpperCase()}` : LABELS[kind];
    const input = h("input", { type: "range", name, min: 0, "aria-label": label });
    let shown;
    whenSlid(input, (stop) => stops[stop] !== shown && this.onChange({ [name]: stops[stop] }), () => (input.value = stops.indexOf(shown)));
    const readout = h("b");
    this.#painters.push(({ [name]: value }) => {
      shown = value;
      if (!stops.includes(value)) {
        const above = offered.findIndex((stop) => stop > value); // a link's own value becomes one more stop
        stops = [...offered.slice(0, above), value, ...offered.slice(above)];
      }
      Object.assign(input, { max: stops.length - 1, value: stops.indexOf(value) });
      input.setAttribute("aria-valuetext", (readout.textContent = words(kind, value)));
      input.style.setProperty("--filled", `${(100 * input.value) / input.max}%`);
    });
    return h("label", { class: "pg-slider" }, h("span", {}, h("span", {}, LABELS[kind]), readout), input);
  }

  select(name) {
    const options = this.menu.choices[name].map((value) => h("option", { value }, WORDS[value] ?? value));
    const select = h("select", { name, onchange: () => this.onChange({ [name]: select.value }) }, ...options);
    this.#painters.push((settings) => (select.value = settings[name]));
    return h("label", { class: "pg-row" }, LABELS[name], select);
  }

  seed() {
    const input = h("input", { type: "number", name: "seed", min: 0, max: this.menu.choices.seed[1] });
    let shown;
    input.onchange = () => this.onChange({ seed: readValue("seed", input.value, this.menu) ?? shown });
    this.#painters.push(({ seed }) => (input.value = shown = seed));
    return h("label", { class: "pg-row" }, "Seed", input);
  }

  shapes() {
    const chips = this.menu.choices.shape.map((shape) => {
      const canvas = h("canvas", { "aria-hidden": "true" });
      const onchange = () => this.onChange({ shape, noise: this.menu.noise[shape] });
      const input = h("input", { type: "radio", name: "shape", value: shape, onchange });
      this.#thumbnails.push([canvas, this.menu.thumbnails[shape]]);
      this.#painters.push((settings) => (input.checked = settings.shape === shape));
      return h("label", { class: "pg-chip" }, input, canvas, WORDS[shape] ?? shape);
    });
    return h("div", { class: "pg-shapes", role: "radiogroup", "aria-label": "Shape" }, ...chips);
  }

  features() {
    const boxes = this.menu.choices.features.map((value) => h("input", { type: "checkbox", name: "features", value }));
    const onchange = ({ target }) => {
      const features = boxes.filter((box) => box.checked).map((box) => box.value);
      if (features.length) this.onChange({ features });
      else target.checked = true; // a network needs one input at least
    };
    this.#painters.push(({ features }) => boxes.forEach((box) => (box.checked = features.includes(box.value))));
    const chips = boxes.map((box) => h("label", { class: "pg-chip" }, box, FEATURE_NAMES[box.value]));
    return h("div", { class: "pg-chips", role: "group", "aria-label": "Input features", onchange }, h("span", {}, "Inputs"), ...chips);
  }

  /** The settings that both networks share. */
  shared() {
    const group = (title, ...children) => h("fieldset", {}, h("legend", {}, title), ...children);
    const sliders = (...names) => names.map((name) => this.slider(name));
    return h(
      "div",
      { class: "pg-shared" },
      group("Data", this.shapes(), ...sliders("noise", "size", "flips"), this.seed()),
      group("Both networks", this.features(), ...sliders("depth", "width"), this.select("activation")),
      group("Training", this.select("optimiser"), ...sliders("lr", "batch", "epochs")),
    );
  }
}
