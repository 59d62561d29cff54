// Controls over the frames that the build drew. Nothing but the default frame is fetched until they are touched.
import { h } from "../try/dom.js";

function inputFor({ name, kind, labels, chosen }, onChange) {
  if (kind === "menu") {
    const options = labels.map((label, at) => h("option", { selected: at === chosen }, label));
    return h("label", {}, h("span", {}, name), h("select", { onchange: ({ target }) => onChange(target.selectedIndex) }, ...options));
  }
  if (kind === "switch") {
    return h("label", {}, h("input", { type: "checkbox", checked: Boolean(chosen), onchange: ({ target }) => onChange(+target.checked) }), name);
  }
  const readout = h("b", { style: `min-width: ${Math.max(...labels.map((label) => label.length))}ch`, "aria-hidden": "true" });
  const input = h("input", { type: "range", min: 0, max: labels.length - 1, value: chosen });
  const say = () => input.setAttribute("aria-valuetext", (readout.textContent = labels[input.value]));
  input.oninput = () => (say(), onChange(+input.value));
  say();
  return h("label", { class: "lk-slides" }, h("span", {}, name), input, readout);
}

export function enlivenFrames(root) {
  const controls = JSON.parse(root.dataset.controls);
  const chosen = controls.map((control) => control.chosen);
  const [shown, caption] = root.children;
  const trouble = h("span", { role: "status" });
  const made = new Map();
  let frames = null;
  let turn = 0;

  /** Resolves to the frame for some settings, once the pictures that this page would show have arrived. */
  async function frameFor(settings) {
    const index = settings.reduce((sum, at, control) => sum * controls[control].labels.length + at, 0);
    const all = await (frames ??= fetch(root.dataset.frames).then((response) => response.json()));
    if (!made.has(index)) made.set(index, Object.assign(h("div"), { innerHTML: all[index] })); // which the build has escaped
    const unused = document.body.dataset.mdColorScheme === "slate" ? ".lk-light" : ".lk-dark";
    const images = [...made.get(index).querySelectorAll(`img:not(${unused})`)];
    await Promise.all(images.map((image) => ((image.loading = "eager"), image.decode())));
    return made.get(index);
  }

  function fetchNeighbours(control) {
    for (const at of [chosen[control] - 1, chosen[control] + 1]) {
      if (at in controls[control].labels) frameFor(chosen.with(control, at)).catch(() => {});
    }
  }

  async function change(control, at) {
    chosen[control] = at;
    const mine = ++turn;
    root.ariaBusy = true;
    const frame = await frameFor(chosen).catch(() => ((frames = null), made.clear()));
    if (mine !== turn) return;
    root.ariaBusy = false;
    root.classList.toggle("lk-behind", !frame);
    trouble.textContent = frame ? "" : "That frame could not be fetched. Move the control to try again.";
    if (!frame) return;
    const settings = controls.map(({ name, labels }, index) => `${name}: ${labels[chosen[index]]}`).join(", ");
    for (const image of frame.querySelectorAll("img")) image.alt = `${settings}. ${(image.dataset.alt ??= image.alt)}`;
    shown.style.minHeight = `${shown.offsetHeight}px`; // so that the control stays under the finger
    shown.replaceChildren(frame);
    fetchNeighbours(control);
  }

  const inputs = controls.map((control, index) => inputFor(control, (at) => change(index, at)));
  inputs.forEach((input, index) => ["pointerenter", "focusin"].forEach((type) => input.addEventListener(type, () => fetchNeighbours(index))));
  caption.replaceChildren(...inputs, trouble);
}
