// What a reader is told of an error in their code, beyond its traceback.
import { h } from "./dom.js";

const code = (text) => h("code", {}, text);

function offerNotebook() {
  const notebook = document.querySelector(".lk-footer a.lk-notebook");
  if (!notebook) return ["run this code on your own computer."];
  return [h("a", { class: "lk-notebook", href: notebook.href, download: "" }, "download this page as a notebook"), " and run it on your own computer."];
}

/** The last block above `root` whose code seems to make this name. */
function blockMaking(name, root) {
  const makes = new RegExp(`^[\\w\\s,()*]*\\b${name}\\b[\\w ,()*]*=(?!=)|\\b(def|class|for|import|as) [\\w ,.]*\\b${name}\\b`, "m");
  const above = (block) => block.compareDocumentPosition(root) === Node.DOCUMENT_POSITION_FOLLOWING;
  return [...document.querySelectorAll(".lk-block")].filter(above).findLast((block) => makes.test(block.querySelector("pre > code")?.textContent ?? ""));
}

/** For an exercise, an assertion's message is the feedback. */
function feedbackOn({ feedback, in_tests, line, traceback }, isUntouched) {
  const say = (...words) => h("p", { class: "lk-try-feedback" }, h("strong", {}, "Not yet: "), ...words);
  if (feedback !== undefined) return [say(feedback || "one of the tests fails.")];
  if (!in_tests || line) return [h("pre", {}, traceback)];
  const why = isUntouched ? "write your answer in the editor first." : "the tests could not use your answer. Does it return what the task asks for?";
  return [say(why), ...(isUntouched ? [] : [h("pre", {}, traceback)])];
}

export function explanation(error, root, isUntouched) {
  const { traceback, missing, unknown, given } = error;
  const parts = root.closest(".lk-exercise") ? feedbackOn(error, isUntouched) : [h("pre", {}, traceback)];
  if (missing) {
    const has = "In your browser, Python has NumPy, the standard library and the modules that this example uses";
    parts.push(h("p", {}, code(missing), ` is not available here. ${has}, but not libraries such as PyTorch. For those, `, ...offerNotebook()));
  }
  const block = unknown && blockMaking(unknown, root);
  if (block) {
    const names = given.length ? [", which are ", ...given.flatMap((name) => [code(name), ", "]).slice(0, -1)] : [];
    const made = [code(unknown), " is made in ", h("a", { href: `#${block.id}` }, "an earlier block")];
    const why = ", and did not come along. This example runs alone, with only the names that the page's own version uses";
    parts.push(h("p", {}, ...made, why, ...names, ". Copy the lines that make it into the editor, or ", ...offerNotebook()));
  }
  return parts;
}
