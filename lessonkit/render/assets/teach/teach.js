// Brings a page's predictions, exercises and figures with controls to life, and keeps the reader's progress.
import { onEachPage } from "../try/dom.js";
import { enlivenExercise } from "./exercises.js";
import { enlivenFrames } from "./frames.js";
import { showProgress } from "./overview.js";
import { enlivenPrediction } from "./predictions.js";
import { PageProgress } from "./progress.js";

const done = new WeakSet();
let progress = null;

onEachPage(() => {
  const page = document.querySelector("article, main, [role=main]") ?? document.body;
  const article = page.querySelector("article") ?? page;
  if (done.has(article)) return;
  done.add(article);
  const all = (selector) => [...article.querySelectorAll(selector)];
  const [exercises, predictions] = [all(".lk-exercise"), [...new Set(all(".lk-choice").map((choice) => choice.closest("ul, ol")))]];
  progress = exercises.length + predictions.length ? new PageProgress(article) : null;
  for (const exercise of exercises) enlivenExercise(exercise, progress);
  for (const list of predictions) enlivenPrediction(list, progress);
  all(".lk-frames").forEach(enlivenFrames);
  showProgress(article, progress);
});

let timer;
addEventListener("scroll", () => (clearTimeout(timer), (timer = setTimeout(() => progress?.notePlace(), 1000))), { passive: true });
