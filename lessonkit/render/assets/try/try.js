// The "Try it" button, and the editor that it opens in place of a block.
import { h, onEachPage } from "./dom.js";
import { createEditor } from "./editor.js";
import { editsOfPage } from "./edits.js";
import { explanation } from "./explain.js";
import { describeProgress, download, locate, NO_RUNTIME, Python, Stopped } from "./python.js";

const python = new Python(); // one for the page, so one example runs at a time
let running = null;

const button = (label, onclick, kind = "") => h("button", { type: "button", class: `lk-try-button ${kind}`, onclick }, label);

class Example {
  constructor(root, edit) {
    this.root = root;
    this.edit = edit;
    this.payloadUrl = new URL(root.dataset.payload, location.href);
    this.status = h("span", { class: "lk-try-status", role: "status" });
    this.isExercise = Boolean(root.closest(".lk-exercise"));
    this.opener = button(this.isExercise ? "Write your answer" : "Try it", () => this.open(), "lk-try-primary");
    this.runner = button(this.isExercise ? "Check" : "Run", () => this.run(), this.isExercise ? "" : "lk-try-primary");
    this.bar = h("div", { class: "lk-try-bar" }, this.opener, ...(this.isExercise ? [this.runner] : []), this.status);
    root.append(this.bar);
    if (edit.load() !== edit.original || edit.others().length) this.say("Your edits are saved here.");
  }

  say(text) {
    if (this.status.textContent !== text) this.status.textContent = text; // each change is read aloud
  }

  async open() {
    if (!locate("pyodide")) return this.say(NO_RUNTIME);
    await (this.opening ??= this.openEditor());
    const edited = this.editor.text() !== this.edit.original;
    await this.prepare(edited && !this.isExercise ? "Ready. This is your saved version: run it to see what it prints." : "Ready");
  }

  async openEditor() {
    this.opener.disabled = true;
    this.say("Opening the editor");
    const onChange = (text) => {
      if (!this.edit.save(text)) this.say("This browser is not saving your edits.");
      this.markStaleOutput();
      this.offerOthers();
    };
    this.editor = await createEditor({ text: this.edit.load(), label: "Python code", onChange, onRun: () => this.run() });
    this.runner.classList.add("lk-try-primary");
    this.stopper = button("Stop", () => this.stop());
    this.stopper.disabled = true;
    this.progress = h("progress", { "aria-label": "Loading Python", hidden: true });
    this.output = h("pre", { class: "lk-try-output", tabindex: 0, role: "group", "aria-label": "Output" });
    this.problem = h("div", { class: "lk-try-problem", role: "alert" });
    this.caption = h("p", { class: "lk-try-caption", hidden: true }, "The code has changed since this was printed. Run it again.");
    this.notices = h("div");
    this.pictures = h("div", { class: "lk-try-pictures" });
    if (this.editor.text() === this.edit.original) this.showPageOutput();
    this.opener.replaceWith(this.runner, this.stopper, button("Reset", () => this.reset()), this.progress);
    this.bar.append(h("span", { class: "lk-try-hint" }, this.editor.hint));
    this.offerOthers();
    addEventListener("storage", () => this.offerOthers());
    this.root.append(h("div", { class: "lk-try-live" }, this.notices, this.editor.element, this.bar, this.caption, this.output, this.pictures, this.problem));
    this.root.classList.add("lk-try-open");
    this.editor.focus();
  }

  async prepare(ready) {
    this.problem.replaceChildren();
    try {
      await this.load();
      if (running !== this) this.say(ready);
    } catch (error) {
      if (running !== this) this.say(error instanceof Stopped ? "Stopped" : this.offerRetry(error, () => this.prepare(ready)));
    }
  }

  /** For a failure that is none of the reader's doing. Returns words for the status. */
  offerRetry(error, retry) {
    const again = button("Try again", () => (this.runner.focus(), retry()));
    this.problem.replaceChildren(h("div", { class: "lk-try-bar" }, "Your code is safe.", again));
    return error.message;
  }

  /** Offer each version that was made in another tab, or before the example changed. */
  offerOthers() {
    const notice = (other) => {
      const close = () => (this.offerOthers(), this.editor.focus());
      const open = () => {
        const mine = this.editor.text();
        this.editor.setText(other.edited);
        if (this.edit.save(other.edited)) this.edit.forget(other), this.edit.setAside(mine);
        close();
      };
      const [words, label] =
        other.original === this.edit.original
          ? ["You have another version of this example, perhaps from another tab. Both are safe.", "Open the other version"]
          : ["This example has changed since you edited it. Your earlier version is safe.", "Open my version"];
      const choices = [button(label, open), button("Discard it", () => (this.edit.forget(other), close()))];
      return h("div", { class: "lk-try-notice" }, h("p", {}, words), h("div", { class: "lk-try-bar" }, ...choices));
    };
    this.notices.replaceChildren(...this.edit.others().map(notice));
  }

  markStaleOutput() {
    this.caption.hidden = !(this.text || this.pictures.firstChild) || this.editor.text() === this.printedBy;
  }

  async load() {
    this.progress.hidden = false;
    this.say("Loading Python");
    python.onProgress = (loaded) => this.progress.hidden || this.say(describeProgress(this.progress, loaded));
    try {
      const [payload] = await Promise.all([this.payload ?? download(this.payloadUrl, "json"), python.start()]);
      this.payload = payload;
    } finally {
      this.progress.hidden = true;
    }
  }

  async run() {
    if (!locate("pyodide")) return this.say(NO_RUNTIME);
    if (!this.stopper) await (this.opening ??= this.openEditor());
    running?.stop();
    const turn = (this.turn = {});
    running = this;
    this.stopper.disabled = false;
    this.clear();
    let outcome;
    try {
      await this.load();
      if (this.turn !== turn) return;
      this.say("Running");
      python.onOutput = (text) => this.print(text);
      python.onPicture = (picture) => this.showPicture(picture);
      const [code, began] = [(this.printedBy = this.editor.text()), performance.now()];
      const error = await python.call("runner.run", [code, this.payload], [...this.payload.packages.map((name) => `import ${name}`), code]);
      if (error) this.explain(error, code);
      else if (this.isExercise) this.praise();
      const seconds = ((performance.now() - began) / 1000).toFixed(1);
      outcome = !error ? `Finished in ${seconds} s` : error.line ? `Error on line ${error.line}` : "Error";
      if (this.isExercise) outcome = error ? (error.line && error.feedback === undefined ? outcome : "Checked") : "Solved";
    } catch (error) {
      outcome = this.turn === turn && !(error instanceof Stopped) ? this.offerRetry(error, () => this.run()) : error.message;
    }
    if (this.turn === turn) this.finish(outcome);
  }

  stop() {
    if (running !== this) return;
    python.stop();
    this.finish("Stopped");
  }

  finish(outcome) {
    running = this.turn = null;
    if (document.activeElement === this.stopper) this.runner.focus();
    this.stopper.disabled = true;
    this.draw();
    this.markStaleOutput();
    this.say(outcome);
  }

  reset() {
    this.stop();
    this.editor.setText(this.edit.original);
    this.clear();
    this.showPageOutput();
    this.say("Back to the page's code");
  }

  clear() {
    this.text = this.output.textContent = "";
    this.problem.replaceChildren();
    this.pictures.replaceChildren();
    this.editor.markLine(null);
    this.markStaleOutput();
  }

  showPageOutput() {
    const parts = [...this.root.querySelectorAll(".lk-output pre")].map((pre) => pre.textContent.replace(/\n$/, ""));
    this.text = this.output.textContent = parts.join("\n");
    this.pictures.replaceChildren(...[...this.root.querySelectorAll(".lk-output .lk-figure")].map((figure) => figure.cloneNode(true)));
    this.printedBy = this.edit.original;
  }

  print(text) {
    this.text += text;
    this.frame ??= requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.frame = null;
    const overwrite = (line) => line.split("\r").reduce((under, over) => over + under.slice(over.length));
    this.output.textContent = this.text.split("\n").map(overwrite).join("\n");
    this.output.scrollTop = this.output.scrollHeight;
  }

  /** As an image, in which a script cannot run. */
  showPicture({ light, dark }) {
    const alt = `What your code drew. ${this.editor.text() === this.edit.original ? this.root.dataset.alt : ""}`.trim();
    const forms = Object.entries(dark ? { "lk-light": light, "lk-dark": dark } : { "lk-plain": light });
    this.pictures.append(h("figure", { class: "lk-figure" }, ...forms.map(([kind, src]) => h("img", { class: kind, src, alt }))));
  }

  explain(error, code) {
    this.editor.markLine(error.line);
    this.problem.append(...explanation(error, this.root, code === this.edit.original));
  }

  praise() {
    this.problem.append(h("p", { class: "lk-try-solved" }, h("strong", {}, "✓ Correct."), " It passes every test."));
    this.root.dispatchEvent(new Event("lk-solved", { bubbles: true }));
  }
}

onEachPage(() => {
  if (running && !running.root.isConnected) running.stop();
  const roots = [...document.querySelectorAll(".lk-try")];
  const edits = editsOfPage(roots.map((root) => JSON.parse(root.dataset.code)));
  roots.forEach((root, index) => root.querySelector(".lk-try-bar") ?? new Example(root, edits[index]));
});
