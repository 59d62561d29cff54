// Marks an exercise as solved, and fetches its solution when that is asked for. try.js runs and checks it.
import { h } from "../try/dom.js";

export function enlivenExercise(exercise, progress) {
  const answer = exercise.querySelector(".lk-answer");
  const place = answer.lastElementChild;
  answer.addEventListener("toggle", async () => {
    if (!answer.open || !place.isConnected) return;
    place.textContent = "Fetching the solution";
    try {
      place.outerHTML = await (await fetch(answer.dataset.solution)).json(); // which the build has escaped
    } catch {
      place.textContent = "The solution could not be fetched. Close this and open it to try again.";
    }
  });

  const code = exercise.querySelector(".lk-try")?.dataset.code;
  if (!code) return;
  const task = progress.enrol("solved", code);
  const badge = h("p", { class: "lk-solved" }, "✓ You have solved this");
  const draw = () => (badge.hidden = !progress.record.solved[task]);
  exercise.append(badge);
  exercise.addEventListener("lk-solved", () => progress.set("solved", task, true));
  addEventListener("lk-progress", draw);
  draw();
}
