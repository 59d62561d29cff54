// Takes a log from the reader, has Python diagnose it, and lays out up to two results. Nothing is sent anywhere.
import { h, onEachPage } from "../assets/lessonkit/try/dom.js";
import { describeProgress, download, Python, Stopped } from "../assets/lessonkit/try/python.js";
import { chart } from "./chart.js";
import { report } from "./report.js";

const MOST_BYTES = 50_000_000; // `diagnose` refuses more, and so that need not be read
const SAMPLES = { turned: "Overfitting", improving: "Stopped too soon", plateau: "Levelled off", unstable: "Jumpy", broken: "A bug" };

function inBase64(file) {
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([file]));
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} could not be read. Is it a folder?`));
  });
}

class Clinic {
  python = new Python();
  logs = []; // { file, columns, result }
  #ready = null;
  #turn = Promise.resolve();

  constructor(root) {
    this.root = root;
    const button = (words, onclick, more = {}) => h("button", { type: "button", onclick, ...more }, words);
    const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => (this.take([...picker.files]), (picker.value = "")) });
    const text = h("textarea", { rows: 5, spellcheck: "false", "aria-label": "A log, pasted", placeholder: "loss\tval_loss\n0.91\t0.88\n0.64\t0.71" });
    const sample = (name, words) => download(new URL(`samples/${name}.csv`, import.meta.url), "blob").then((blob) => this.take([new File([blob], `${words} (sample)`)]), (error) => this.fail(error));
    this.overlay = h("input", { type: "checkbox" });
    this.overlayLabel = h("label", { class: "log-overlay", hidden: true }, this.overlay, " Lay the next log over this one");
    this.status = h("p", { class: "log-status", role: "status" });
    this.results = h("div", { class: "log-results", tabindex: -1 });
    root.replaceChildren(
      h("div", { class: "log-drop" },
        h("p", {}, button("Choose a log", () => picker.click(), { class: "log-primary" }), " or drop or paste one anywhere on this page."),
        h("details", {}, h("summary", {}, "Type or paste into a box"), text, button("Diagnose", () => this.takeText(text.value))),
        h("p", { class: "log-samples" }, "Or try a sample: ", ...Object.entries(SAMPLES).map(([name, words]) => button(words, () => sample(name, words)))),
        this.overlayLabel, picker),
      this.status, this.results);

    this.leaving = new AbortController();
    const listen = (type, listener) => document.addEventListener(type, listener, { signal: this.leaving.signal });
    const welcome = (event) => event.dataTransfer.types.includes("Files") && (event.preventDefault(), root.classList.add("log-over"));
    listen("dragenter", welcome); // or a file let go just as it reaches another element is refused
    listen("dragover", welcome);
    listen("dragleave", () => root.classList.remove("log-over"));
    listen("drop", (event) => {
      root.classList.remove("log-over");
      if (event.dataTransfer.files.length) event.preventDefault(), this.take([...event.dataTransfer.files]);
    });
    listen("paste", ({ target, clipboardData }) => {
      if (target.closest?.("input:not([type=checkbox]), textarea, [contenteditable]")) return;
      const words = clipboardData.getData("text/plain"); // a spreadsheet offers a picture of its cells too
      words ? this.takeText(words) : this.take([...clipboardData.files]);
    });
    this.start().then(() => this.logs.length || this.say(), (error) => this.fail(error));
  }

  /** Python starts while the reader looks for their file. After a failure, the next call starts it again. */
  start() {
    const [words, bar] = [h("span", {}, "Loading Python"), h("progress", { "aria-label": "Loading Python" })];
    const load = async () => {
      this.say(bar, h("span", { "aria-hidden": "true" }, words));
      this.python.onProgress = (loaded) => (words.textContent = describeProgress(bar, loaded));
      // The page's "Try it" block imports `diagnose`, so its payload has the modules.
      const parts = [download(document.querySelector(".lk-try").dataset.payload, "json"), download(new URL("bridge.py", import.meta.url), "text")];
      const [payload, bridge] = await Promise.all([...parts, this.python.start()]);
      payload.modules["bridge.py"] = bridge;
      await this.python.call("runner.install", [payload]);
    };
    return (this.#ready ??= load());
  }

  say(...parts) {
    this.status.replaceChildren(...parts);
  }

  fail(error) {
    if (error instanceof Stopped) return;
    this.python.stop();
    this.#ready = null;
    this.say(error.message.trim().split("\n").at(-1), " ", h("button", { type: "button", onclick: () => this.update() }, "Try again"));
  }

  takeText(text) {
    this.take([new File([text], "Pasted log")]);
  }

  take(files) {
    if (!files.length) return;
    if (files.length > 2) return this.say("Two logs can be compared, and no more.");
    const kept = this.overlay.checked && files.length === 1 ? this.logs.slice(0, 1) : [];
    this.logs = [...kept, ...files.map((file) => ({ file, columns: {} }))];
    this.update(() => (this.results.focus({ preventScroll: true }), this.results.scrollIntoView({ block: "start" })));
  }

  /** Diagnose whatever has no result yet, one call at a time, and show it all. */
  update(then = () => {}) {
    this.root.setAttribute("aria-busy", "true");
    const turn = (this.#turn = this.#turn.then(async () => {
      for (const log of this.logs) log.result ??= await this.examine(log);
      if (turn === this.#turn) this.show(), then();
    }).catch((error) => this.fail(error)).finally(() => turn === this.#turn && this.root.setAttribute("aria-busy", "false")));
  }

  async examine({ file, columns }) {
    if (file.size > MOST_BYTES) return { error: "it is over the limit of 50 MB, so keep only the losses, or fewer rows.", choices: [] };
    await this.start();
    this.say(`Reading ${file.name}`);
    return JSON.parse(await this.python.call("bridge.examine", [await inBase64(file), columns.validation ?? null, columns.training ?? null]));
  }

  show() {
    const cards = this.logs.map((log, at) => report(log, this.logs.length > 1 ? "AB"[at] : "", {
      choose: (name, column) => {
        Object.assign(log, { columns: { ...log.columns, [name]: column }, result: null });
        this.update(() => this.results.querySelectorAll(`select[name=${name}]`)[at]?.focus());
      },
      remove: () => (this.logs.splice(at, 1), this.show(), this.root.querySelector("button").focus()),
    }));
    const drawn = this.logs.map(({ result }) => (result.error ? null : result));
    this.results.replaceChildren(...(drawn.some(Boolean) ? [chart(drawn)] : []), ...cards);
    this.overlayLabel.hidden = !drawn[0];
    this.say(h("span", { class: "log-spoken" }, this.logs.map(({ file, result }) => `${file.name}: ${result.error ?? result.shape}`).join(". ")));
  }

  close() {
    this.leaving.abort();
    this.python.stop();
  }
}

let clinic;
onEachPage(() => {
  const root = document.getElementById("log");
  if (root === clinic?.root) return;
  clinic?.close();
  clinic = root && new Clinic(root);
});
