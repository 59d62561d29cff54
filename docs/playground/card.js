// Everything about one of the two networks: its map, scores, regularisers, curves and weights.
import { h } from "../assets/lessonkit/try/dom.js";
import { drawBoundary } from "./boundary.js";
import { drawConnections, drawCurves, drawHistogram } from "./charts.js";
import { describeRegularisers, REGULARISERS } from "./controls.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Card {
  cursor = [0, 0]; // for the keyboard, from -1 to 1 across and up

  /** `onPick(x, y)` gets a place on the map, from -1 to 1. */
  constructor(side, controls, onPick, redraw) {
    const name = side.toUpperCase();
    this.side = side;
    this.title = h("span");
    this.state = h("p", { class: "pg-state", role: "status" });
    const help = `Map of network ${name}'s decisions. Arrow keys move a cursor, and Enter edits the data there.`;
    this.map = h("canvas", { tabindex: 0, role: "application", "aria-label": help, onfocus: redraw, onblur: redraw });
    this.map.onclick = ({ offsetX, offsetY }) =>
      onPick((2 * offsetX) / this.map.clientWidth - 1, 1 - (2 * offsetY) / this.map.clientHeight);
    this.map.onkeydown = (event) => {
      const move = ARROWS[event.key];
      if (move) this.cursor = this.cursor.map((at, i) => Math.max(-0.96, Math.min(0.96, at + 0.04 * move[i])));
      else if (event.key === "Enter" || event.key === " ") onPick(...this.cursor);
      else return;
      event.preventDefault();
      redraw();
    };
    this.scores = {};
    const score = (key, label) => h("div", {}, h("dt", {}, label), (this.scores[key] = h("dd", { "data-score": key })));
    const loss = (key, label) => h("span", { class: `pg-key-${key}` }, `${label} `, (this.scores[key] = h("b", { "data-score": key })));
    this.curves = h("canvas", { role: "img", "aria-label": `Training and validation loss of network ${name} by epoch` });
    this.weights = h("canvas", { role: "img" });
    this.summary = h("span");
    this.element = h(
      "section",
      { class: "pg-card", "data-side": side, "aria-label": `Network ${name}` },
      h("p", { class: "pg-title" }, h("b", {}, name), this.title),
      h("div", { class: "pg-map" }, this.map, this.state),
      h(
        "dl",
        { class: "pg-scores" },
        score("val_accuracy", "Validation accuracy"),
        score("train_accuracy", "Training accuracy"),
        score("memorised", "Flipped labels learned"),
      ),
      h("div", { class: "pg-regularisers" }, ...REGULARISERS.map((kind) => controls.slider(`${side}.${kind}`))),
      h("div", { class: "pg-curves" }, h("p", {}, h("b", {}, "Loss"), loss("train_loss", "training"), loss("val_loss", "validation")), this.curves),
      h("div", { class: "pg-weights" }, h("p", {}, h("b", {}, `Weights of ${name}`), this.summary), this.weights),
    );
  }

  draw({ frame, history, settings, end }, { ceiling, validation }) {
    const view = frame[this.side];
    const lost = view.state === "diverged";
    const state = {
      diverged: "Diverged: the loss blew up. Lower the learning rate.",
      stopped: `Stopped early: back to epoch ${view.best_epoch}`,
      training: "",
    }[view.state];
    if (this.state.textContent !== state) this.state.textContent = state;
    this.element.dataset.state = view.state;
    this.title.textContent = describeRegularisers(settings, this.side);
    const scores = { ...view.scores, memorised: view.flipped ? `${view.memorised} of ${view.flipped}` : "–" };
    for (const [key, words] of Object.entries(scores)) this.scores[key].textContent = lost ? "–" : words;
    const small = `${Math.round(100 * view.small)}% of ${view.weight_count.toLocaleString("en")} under 0.01`;
    this.summary.textContent = lost ? "" : `${small}, norm ${view.norm.toFixed(1)}`;

    drawBoundary(this.map, frame, view, { validation, cursor: this.map.matches(":focus-visible") && this.cursor });
    drawCurves(this.curves, history[this.side], view, end, ceiling);
    this.weights.dataset.kind = view.histogram ? "histogram" : "connections";
    this.weights.ariaLabel = view.histogram ? "Histogram of the sizes of the weights" : "The connections, and what each unit sees";
    if (view.histogram) drawHistogram(this.weights, view.histogram, Math.max(...frame.a.histogram, ...frame.b.histogram));
    else drawConnections(this.weights, view, settings.features);
  }
}
