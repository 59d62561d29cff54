// A list of choices becomes buttons, and the result stays out of sight until one is pressed.
import { h } from "../try/dom.js";

/** The solution that follows the list or, if none does, the rest of its section. */
function resultsOf(list) {
  const first = list.nextElementSibling;
  if (first?.matches("details.solution")) return [first];
  const results = [];
  for (let next = first; next && !next.matches("h1, h2, h3, .lk-footer, link, script"); next = next.nextElementSibling) results.push(next);
  return results;
}

export function enlivenPrediction(list, progress) {
  const choices = [...list.querySelectorAll(".lk-choice")];
  const wordsOf = (choice) => choice.textContent.trim();
  const task = progress.enrol("predicted", choices.map(wordsOf).join("\n"));
  const results = resultsOf(list);
  const verdict = h("span", { role: "status" });
  const skip = h("button", { type: "button", class: "lk-quiet", onclick: () => (reveal(), focusOn(results[0])) }, "Skip, and show me");
  const buttons = choices.map((choice, at) => {
    const button = h("button", { type: "button", onclick: () => commit(choice) });
    if (choice.querySelector("math")) button.title = `Choice ${at + 1}`; // not every screen reader takes a name from maths
    choice.replaceWith(button);
    button.append(choice);
    return button;
  });
  let chosen = null;
  let skipped = false;

  function focusOn(element) {
    const target = element?.querySelector(":scope > summary") ?? element;
    if (target?.tabIndex < 0) target.tabIndex = -1;
    target?.focus({ preventScroll: true });
  }

  function draw() {
    const right = choices.find((choice) => "right" in choice.dataset);
    choices.forEach((choice, at) => {
      buttons[at].ariaPressed = choice === chosen;
      buttons[at].ariaDisabled = Boolean(chosen || skipped);
      buttons[at].dataset.state = !(chosen || skipped) ? "" : choice === right ? "right" : choice === chosen ? "wrong" : "other";
    });
    const answer = right ? `The run says: ${wordsOf(right).replace(/\.?$/, ".")}` : "";
    verdict.textContent = chosen ? (chosen === right ? "✓ That is what happens." : `Not this time. ${answer}`) : skipped ? answer : "Choose one to see the result. ";
    skip.hidden = Boolean(chosen || skipped);
    for (const result of results) result.classList.toggle("lk-veiled", !(chosen || skipped));
  }

  function reveal() {
    skipped = true;
    if (results[0]?.matches("details.solution")) results[0].open = true;
    draw();
  }

  function commit(choice) {
    if (chosen || skipped) return;
    chosen = choice;
    reveal();
    progress.set("predicted", task, wordsOf(choice));
  }

  /** Whoever follows a link or a search into the result has asked to see it. */
  function followLink() {
    const target = location.hash && document.getElementById(decodeURIComponent(location.hash.slice(1)));
    if (results.some((result) => (target && result.contains(target)) || result.querySelector("mark[data-md-highlight]"))) {
      reveal();
      target?.scrollIntoView();
    }
  }

  const stored = () => choices.find((choice) => wordsOf(choice) === progress.record.predicted[task]) ?? null;
  list.classList.add("lk-prediction");
  list.after(h("p", { class: "lk-verdict" }, verdict, skip));
  chosen = stored();
  let wasKept = Boolean(chosen);
  draw();
  followLink();
  addEventListener("hashchange", followLink);
  addEventListener("lk-progress", () => {
    if (wasKept && !stored()) [chosen, skipped] = [null, false]; // the reader has cleared it
    wasKept = Boolean(stored());
    draw();
  });
}
