// Shows progress: a page's own in its footer, and the whole site's in any <div class="lk-progress">.
import { h } from "../try/dom.js";
import { clear, records } from "./progress.js";

function tally(record) {
  const part = (kind, noun) => {
    const tasks = record.tasks[kind];
    return tasks.length ? [`${tasks.filter((task) => record[kind][task]).length} of ${tasks.length} ${noun}`] : [];
  };
  return [...part("solved", "exercises solved"), ...part("predicted", "predictions made")].join(", ");
}

function clearButton(label, paths) {
  const onclick = () => confirm(`${label}? The code that you have written is kept.`) && clear(paths);
  return h("button", { type: "button", class: "lk-quiet", onclick }, label);
}

function overview() {
  const all = records();
  if (!all.size) return [];
  const link = ([path, record], words) => h("a", { href: `${path}${record.place ? `#${record.place}` : ""}` }, words ?? `${record.title}`);
  const latest = [...all].reduce((a, b) => (b[1].time > a[1].time ? b : a));
  const rows = [...all].map((entry) => h("li", {}, link(entry), `: ${tally(entry[1])}`));
  return [
    h("p", {}, h("strong", {}, link(latest, `Carry on with “${latest[1].title}”`))),
    h("details", { class: "lk-aid" }, h("summary", {}, "Your progress, kept in this browser"), h("ul", {}, ...rows), clearButton("Clear all my progress", [...all.keys()])),
  ];
}

export function showProgress(article, progress) {
  const line = h("p", { class: "lk-tally" });
  if (progress) article.querySelector(".lk-footer")?.prepend(line);
  const draw = () => {
    if (progress) line.replaceChildren(`${tally(progress.record)}. `, clearButton("Clear this page’s progress", [progress.path]));
    for (const place of article.querySelectorAll(".lk-progress")) place.replaceChildren(...overview());
  };
  draw();
  for (const type of ["lk-progress", "storage", "pageshow"]) addEventListener(type, () => article.isConnected && draw());
}
