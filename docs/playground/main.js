// Puts the playground together: the toolbar, the settings, the two cards and the page's address.
import { h, onEachPage } from "../assets/lessonkit/try/dom.js";
import { describeProgress, locate, NO_RUNTIME, Stopped } from "../assets/lessonkit/try/python.js";
import { nearest } from "./boundary.js";
import { Card } from "./card.js";
import { lossCeiling } from "./charts.js";
import { Controls } from "./controls.js";
import { MAX_ADDED, openingOf, readLink, same, writeLink } from "./link.js";
import { button, Toast } from "./toast.js";
import { Trainer } from "./trainer.js";

const NEW_DATA = ["shape", "noise", "size", "seed"]; // these leave no place for points edited by hand

class App {
  constructor(root) {
    this.root = root;
    this.menu = JSON.parse(document.getElementById("pg-menu").textContent);
    const { settings, ignored } = readLink(location.search, this.menu);
    this.trainer = new Trainer(settings, openingOf(this.menu), this.redraw, (error) => this.fail(error));
    this.controls = new Controls(this.menu, (changes) => this.change(changes));
    this.cards = [..."ab"].map((side) => new Card(side, this.controls, (x, y) => this.pick(x, y), this.redraw));
    this.toast = new Toast();
    this.fallback = h("textarea", { readonly: true, hidden: true, rows: 8, "aria-label": "Text to copy" });
    const stage = h("div", { class: "pg-stage" }, this.mapTools(), ...this.cards.map((card) => card.element));
    root.prepend(this.toolbar(), this.toast.element, this.fallback, stage);
    root.append(this.controls.shared());
    root.dataset.mode = "loading";
    this.show();
    if (ignored.length) {
      const names = ignored.slice(0, 5).map((name) => name.slice(0, 20));
      this.toast.say(`Part of this link could not be used (${names.join(", ")}), so the usual settings stand in for it.`);
    }
    this.watchers = [new ResizeObserver(() => (this.controls.drawThumbnails(), this.redraw())), new MutationObserver(this.redraw)];
    this.watchers[0].observe(root);
    this.watchers[1].observe(document.body, { attributeFilter: ["data-md-color-scheme"] });
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) this.trainer.play();
    this.trainer.begin().then(() => this.root.isConnected && this.load());
  }

  async load() {
    const words = h("span", {}, "Loading Python");
    const bar = h("progress", { "aria-label": "Loading Python" });
    this.loading.replaceChildren(bar, words);
    this.trainer.python.onProgress = (loaded) => (words.textContent = describeProgress(bar, loaded));
    // The page's "Try it" block imports playground.py, so its payload has all the modules that training needs.
    await this.trainer.load(document.querySelector(".lk-try").dataset.payload).then(() => this.loading.replaceChildren(), (error) => this.fail(error));
  }

  fail(error) {
    if (error instanceof Stopped) return;
    this.trainer.python.stop();
    const retry = () => (this.toast.clear(), this.load());
    this.loading.replaceChildren(button("Try again", retry));
    this.toast.say(error.message.trim().split("\n").at(-1));
  }

  toolbar() {
    const { trainer, menu } = this;
    this.player = button("Play", () => (trainer.mode === "playing" ? trainer.pause() : trainer.play()), "lk-try-primary pg-play");
    this.counter = h("span", { class: "pg-counter" });
    this.loading = h("span", { class: "pg-loading" });
    const options = Object.entries(menu.presets).map(([name, preset]) => h("option", { value: writeLink(preset, menu) }, name));
    const onchange = () => {
      this.change(readLink(this.presets.value, menu).settings);
      trainer.play();
    };
    const own = h("option", { value: "", disabled: true }, "Your own settings");
    this.presets = h("select", { "aria-label": "Preset", onchange }, ...options, own);
    const link = button("Copy link", () => this.copy("Link", () => new URL(writeLink(trainer.settings, menu), location.href).href));
    const script = button("Copy as Python", () => this.copy("Script", () => trainer.script()));
    this.needAFrame = [this.player, button("Step", () => trainer.step()), button("Reset", () => trainer.reset())];
    this.needsPython = script;
    for (const each of [...this.needAFrame, script]) each.disabled = true;
    return h("div", { class: "pg-toolbar" }, h("div", {}, ...this.needAFrame, this.counter, this.loading), h("div", {}, this.presets, link, script));
  }

  mapTools() {
    const tool = (value, label) =>
      h("label", { class: "pg-chip" }, h("input", { type: "radio", name: "tool", value, checked: value === "flip" }), label);
    this.validation = h("input", { type: "checkbox", onchange: this.redraw });
    this.undo = button("Undo my edits", () => this.change({ add: [], flip: [] }));
    const tools = [tool("flip", "flips a label"), tool(0, "adds a dot"), tool(1, "adds a triangle")];
    return h(
      "div",
      { class: "pg-tools" },
      h("div", { class: "pg-chips", role: "radiogroup", "aria-label": "A click on a map" }, h("span", {}, "A click on a map"), ...tools),
      h("label", {}, this.validation, " Show validation points"),
      this.undo,
    );
  }

  pick(across, up) {
    const { frame, settings } = this.trainer;
    const [x, y] = [across, up].map((at) => Number((at * frame.reach).toFixed(2)));
    const tool = this.root.querySelector("[name=tool]:checked").value;
    if (tool === "flip") {
      const row = nearest(frame, x, y);
      this.change({ flip: settings.flip.includes(row) ? settings.flip.filter((each) => each !== row) : [...settings.flip, row] });
    } else if (settings.add.length < MAX_ADDED) this.change({ add: [...settings.add, [x, y, Number(tool)]] });
    else this.toast.say(`A link holds ${MAX_ADDED} added points at most.`);
  }

  change(changes) {
    const before = this.trainer.settings;
    const newData = NEW_DATA.some((name) => name in changes && !same(changes[name], before[name]));
    this.trainer.change(newData ? { add: [], flip: [], ...changes } : changes);
    this.toast.clear(!("add" in changes || "flip" in changes));
    const edits = ({ add, flip }) => add.length + flip.length;
    if (edits(before) && !edits(this.trainer.settings) && (newData || "add" in changes)) {
      const back = Object.fromEntries([...NEW_DATA, "add", "flip"].map((name) => [name, before[name]]));
      this.toast.say("The points that you added or flipped are gone.", { "Bring them back": () => this.change(back) });
    }
    this.show();
    clearTimeout(this.timer); // Safari limits how often the address may change
    this.timer = setTimeout(() => history.replaceState(history.state, "", writeLink(this.trainer.settings, this.menu)), 150);
  }

  show() {
    const { settings } = this.trainer;
    this.controls.show(settings);
    this.presets.value = writeLink(settings, this.menu);
    if (this.presets.selectedIndex < 0) this.presets.value = "";
    this.undo.disabled = !settings.add.length && !settings.flip.length;
  }

  async copy(what, make) {
    this.fallback.value = await make();
    try {
      await navigator.clipboard.writeText(this.fallback.value);
      if (what !== "Link" || !this.trainer.hasAPast) return this.toast.say(`${what} copied.`, {}, 5);
      const words = "Link copied. It starts afresh with these settings, so its result will differ from this run, which you changed or extended on the way.";
      this.toast.say(words, { "Show me its run": () => (this.trainer.reset(), this.trainer.play()) });
    } catch {
      this.toast.say("This browser did not allow copying. The text is selected below.");
      this.fallback.hidden = false;
      this.fallback.select();
    }
  }

  redraw = () => {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      if (this.trainer.frame && this.root.isConnected) this.draw();
    });
  };

  draw() {
    const { frame, history, mode, rate, ready, settled } = this.trainer;
    this.root.dataset.mode = mode;
    this.root.dataset.epoch = frame.epoch;
    this.root.dataset.settled = settled;
    this.needsPython.disabled = !ready;
    for (const each of this.needAFrame) each.disabled = false;
    const label = mode === "playing" ? "Pause" : "Play";
    if (this.player.textContent !== label) this.player.textContent = label;
    const speed = mode === "playing" && rate ? h("small", {}, `${Math.round(rate)} a second`) : "";
    this.counter.replaceChildren("Epoch ", h("b", {}, frame.epoch.toLocaleString("en")), speed);
    for (const card of this.cards) card.draw(this.trainer, { ceiling: lossCeiling(history), validation: this.validation.checked });
  }

  close() {
    clearTimeout(this.timer);
    for (const watcher of this.watchers) watcher.disconnect();
    this.trainer.python.stop();
  }
}

let app = null;
onEachPage(() => {
  const root = document.getElementById("pg");
  if (root === app?.root) return;
  app?.close();
  app = null;
  if (root && locate("pyodide")) app = new App(root);
  else if (root && !root.querySelector(".pg-message")) root.prepend(h("p", { class: "pg-message" }, NO_RUNTIME));
});
