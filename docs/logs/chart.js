// The loss curves of one log or two, as SVG that is drawn again for each width.
import { h } from "../assets/lessonkit/try/dom.js";

const [TOP, LEFT, RIGHT, BOTTOM] = [22, 52, 14, 40];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const short = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4, notation: value && Math.abs(Math.log10(Math.abs(value))) > 4 ? "scientific" : "standard" });

/** From values to pixels, with round numbers to mark. */
function axis(values, from, to, spacing, logarithmic) {
  const spaced = logarithmic ? Math.log10 : (value) => value;
  let [low, high] = [Math.min(...values), Math.max(...values)].map(spaced);
  if (!(high > low)) [low, high] = Number.isFinite(low) ? [low - 1, low + 1] : [0, 1];
  const rough = (high - low) / Math.max(3, Math.abs(to - from) / spacing);
  const step = [1, 2, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough && (!logarithmic || size >= 1)) ?? 1;
  const marks = Array.from({ length: 30 }, (_, at) => (Math.ceil(low / step) + at) * step + 0).filter((mark) => mark <= high);
  return { at: (value) => from + ((to - from) * (spaced(value) - low)) / (high - low), marks: logarithmic ? marks.map((mark) => 10 ** mark) : marks };
}

function draw(results, width, logarithmic) {
  const height = Math.min(340, Math.max(240, 0.75 * width));
  const shown = results.filter(Boolean);
  const x = axis(shown.flatMap((result) => result.steps), LEFT, width - RIGHT, 60, false);
  // Training loss often starts far above all else. Its first few points may leave the top of the chart.
  const framed = shown.map((result) => ({ ...result, training: result.training.slice(Math.ceil(result.steps.length / 20)) }));
  const y = axis(lossesOf(framed), height - BOTTOM - 6, TOP, 32, logarithmic);
  const text = (words, across, down, anchor) => svg("text", { x: across, y: down, "text-anchor": anchor }, words);
  const parts = [
    ...y.marks.flatMap((mark) => [svg("path", { class: "log-grid", d: `M${LEFT} ${y.at(mark)}H${width - RIGHT}` }), text(short(mark), LEFT - 6, y.at(mark) + 4, "end")]),
    ...x.marks.filter((mark) => x.marks.length < 2 || Number.isInteger(mark) || !shown[0].steps.every(Number.isInteger)).map((mark) => text(short(mark), x.at(mark), height - BOTTOM + 18, "middle")),
    text([...new Set(shown.map((result) => result.unit))].join(" or "), (LEFT + width - RIGHT) / 2, height - 4, "middle"),
    svg("path", { class: "log-frame", d: `M${LEFT} ${TOP}V${height - BOTTOM}H${width - RIGHT}` }),
    text("loss", 4, 12, "start"),
  ];
  results.forEach((result, index) => {
    if (!result) return;
    for (const name of ["training", "validation"]) {
      const points = result[name].flatMap((value, at) => (value === null ? [] : [`${x.at(result.steps[at])} ${y.at(value)}`]));
      if (points.length) parts.push(svg("path", { class: `log-${name} log-${index}`, d: `M${points.join("L")}h0` }));
    }
    if (result.keep === null || result.shape === "broken") return;
    const [cx, cy] = [x.at(result.keep), y.at(result.validation[result.steps.indexOf(result.keep)])];
    parts.push(svg("circle", { class: `log-keep log-${index}`, cx, cy, r: 5 }));
  });
  const label = `Loss curves. ${shown.map((result) => result.evidence).join(" ")}`;
  return svg("svg", { width, height, role: "img", "aria-label": label }, ...parts);
}

const lossesOf = (results) => results.flatMap((result) => [...result.training, ...result.validation]).filter((value) => value !== null);

/** `results` has a null for a log that could not be read, so that the other keeps its letter and colour. */
export function chart(results) {
  const losses = lossesOf(results.filter(Boolean)).sort((a, b) => a - b);
  const wide = losses[0] > 0 && losses.at(-1) > 10 * losses[0];
  const logarithmic = h("input", { type: "checkbox", checked: wide && losses.at(-1) > 10 * losses[losses.length >> 1] });
  const key = (words, classes) => h("span", {}, h("i", { class: classes }), words);
  const keys = results.flatMap((result, index) => ["validation", "training"].filter((name) => result?.[name].some((value) => value !== null))
    .map((name) => key(results.length > 1 ? `${"AB"[index]} ${name}` : name, `log-${name} log-${index}`)));
  const canvas = h("div");
  const redraw = () => canvas.clientWidth && canvas.replaceChildren(draw(results, canvas.clientWidth, logarithmic.checked));
  logarithmic.onchange = redraw;
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(canvas);
  const legend = h("p", { class: "log-legend" }, ...keys, h("span", {}, "○ lowest"), ...(wide ? [h("label", {}, logarithmic, " log scale")] : []));
  return h("div", { class: "log-chart" }, canvas, legend);
}
