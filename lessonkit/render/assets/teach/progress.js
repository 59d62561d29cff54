// What a reader has solved and predicted, kept in localStorage. Later releases must be able to open this format:
//
//   "lessonkit.progress.v1:<path of the page>"  ->  {"title": "...", "time": <milliseconds>, "place": "<id of a heading>",
//       "solved": {"<task>": true}, "predicted": {"<task>": "<words of the choice>"}, "tasks": {"solved": [...], "predicted": [...]}}
//
// A task is a hash of an exercise's first code, or of a prediction's choices. "tasks" lists those that the page had when last seen.
import { hash } from "../try/edits.js";

const PREFIX = "lessonkit.progress.v1:";
const SITE = new URL("../../../", import.meta.url).pathname;
const changed = () => dispatchEvent(new Event("lk-progress"));

function read(path) {
  try {
    const record = JSON.parse(localStorage.getItem(PREFIX + path));
    return record.solved && record.predicted && Array.isArray(record.tasks.solved) && Array.isArray(record.tasks.predicted) ? record : null;
  } catch {
    return null; // absent, damaged, or storage is forbidden
  }
}

/** Of this site's pages, by their paths. */
export function records() {
  try {
    const paths = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + SITE)).map((key) => key.slice(PREFIX.length));
    return new Map(paths.sort().map((path) => [path, read(path)]).filter(([, record]) => record));
  } catch {
    return new Map();
  }
}

export function clear(paths) {
  for (const path of paths) localStorage.removeItem(PREFIX + path);
  changed();
}

export class PageProgress {
  path = location.pathname.replace(/index\.html$/, "");
  tasks = { solved: [], predicted: [] };

  constructor(article) {
    this.article = article;
  }

  /** A name for a task, which does not depend on its place in the page. */
  enrol(kind, text) {
    let task = hash(text);
    while (this.tasks[kind].includes(task)) task += "+";
    this.tasks[kind].push(task);
    return task;
  }

  get record() {
    return { solved: {}, predicted: {}, ...read(this.path), tasks: this.tasks };
  }

  set(kind, task, value) {
    this.#update((record) => (record[kind][task] = value));
  }

  notePlace() {
    const headings = [...this.article.querySelectorAll("h2[id]")];
    const passed = headings.findLast((heading) => heading.getBoundingClientRect().top < innerHeight / 2);
    if (passed && this.article.isConnected) this.#update((record) => (record.place = passed.id));
  }

  /** It is read afresh each time, since another tab may have added to it. */
  #update(change) {
    const title = (this.article.querySelector("h1")?.textContent ?? document.title).replace("¶", "").trim();
    const record = { ...this.record, title, time: Date.now() };
    change(record);
    try {
      localStorage.setItem(PREFIX + this.path, JSON.stringify(record));
    } catch {} // the page works without it
    changed();
  }
}
