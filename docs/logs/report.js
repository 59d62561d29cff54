// One log's verdict, in words. Whatever came from the file is set as text.
import { h } from "../assets/lessonkit/try/dom.js";

const HEADINGS = {
  turned: "It has turned: overfitting",
  improving: "It is still improving",
  plateau: "It has reached a plateau",
  unstable: "It is unstable",
  broken: "It is broken",
  unclear: "Its shape is unclear",
};

/** The links that the page's own table gives for a shape. */
function links(shape) {
  const row = [...document.querySelectorAll(".log-verdicts tbody tr")].find(({ cells }) => cells[0].textContent === shape);
  return h("p", {}, h("b", {}, "Read: "), ...row.cells[2].cloneNode(true).childNodes);
}

function pickers({ result, columns }, choose) {
  const picker = (name, label) => {
    const taken = result.columns?.[name].join(" + ") ?? columns[name] ?? "";
    const options = [...new Set(["", ...result.choices, taken])];
    const select = h("select", { name, onchange: () => choose(name, select.value) },
      ...options.map((value) => h("option", { value }, value || (name === "training" ? "None" : "Choose…"))));
    select.value = taken;
    return h("label", {}, label, select);
  };
  const accuracy = result.columns?.accuracy;
  return h("div", { class: "log-columns" }, picker("validation", "Validation loss"), picker("training", "Training loss"),
    ...(accuracy ? [h("p", {}, "Accuracy is from ", h("code", {}, accuracy))] : []));
}

export function report(log, letter, { choose, remove }) {
  const { file, result } = log;
  const title = h("p", { class: "log-name" }, h("span", {}, letter ? `${letter}: ${file.name}` : file.name),
    h("button", { type: "button", onclick: remove, "aria-label": `Remove ${file.name}` }, "Remove"));
  if (result.error) {
    const asks = result.choices.length > 0;
    return h("section", { class: "log-card", "data-shape": "error" }, title,
      h("h2", {}, asks ? "Which column is the validation loss?" : "This could not be diagnosed"),
      h("p", {}, result.error[0].toUpperCase() + result.error.slice(1)), ...(asks ? [pickers(log, choose)] : []));
  }
  const facts = result.facts.flatMap(([label, words]) => [h("dt", {}, label), h("dd", {}, words)]);
  return h("section", { class: "log-card", "data-shape": result.shape }, title,
    h("h2", {}, HEADINGS[result.shape]),
    h("p", {}, result.evidence),
    h("p", {}, h("b", {}, "Try first: "), result.advice),
    h("dl", {}, ...facts),
    links(result.shape),
    ...(result.columns.doubt ? [h("p", { class: "log-doubt" }, result.columns.doubt)] : []),
    pickers(log, choose));
}
