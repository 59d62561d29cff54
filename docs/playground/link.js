// Settings to and from the page's address. A link holds numbers and names from fixed lists, and never code.
export const MAX_ADDED = 200;
const VERSION = "1";

const number = (text) => (/^-?(\d+\.?\d*|\.\d+)(e-?\d+)?$/i.test(text) ? Number(text) : NaN);
const list = (text) => (text ? text.split(",") : []);

/** The value that `text` gives to a setting, or undefined if it is not one that the playground offers. */
export function readValue(name, text, { choices }) {
  if (name === "add") {
    const points = list(text).map((point) => point.split("_").map(number));
    const fits = ([x, y, label, extra]) => Math.hypot(x, y) <= 20 && [0, 1].includes(label) && extra === undefined;
    return points.length <= MAX_ADDED && points.every(fits) ? points : undefined;
  }
  if (name === "flip") return list(text).every((row) => /^\d{1,3}$/.test(row)) ? [...new Set(list(text).map(Number))] : undefined;
  if (!Object.hasOwn(choices, name)) return undefined;
  const offered = choices[name];
  if (name === "features") {
    const chosen = offered.filter((feature) => list(text).includes(feature));
    return chosen.length && chosen.length === new Set(list(text)).size ? chosen : undefined;
  }
  if (typeof offered[0] === "string") return offered.includes(text) ? text : undefined;
  const value = number(text);
  const whole = Number.isInteger(value) || !offered.every(Number.isInteger);
  return whole && value >= Math.min(...offered) && value <= Math.max(...offered) ? value : undefined;
}

/** Whether a name is a setting's, or a slip for one. Anything else, such as `utm_source`, was added by someone else. */
function isMeantForUs(name, { defaults }) {
  const lacking = (from, to) => [...from].reduce((rest, letter) => rest.replace(letter, ""), to).length;
  const isNear = (known) => known.length > 3 && name.length > 3 && lacking(name.toLowerCase(), known) < 2 && lacking(known, name.toLowerCase()) < 2;
  return Object.hasOwn(defaults, name) || /^[ab]\./.test(name) || Object.keys(defaults).some((known) => isNear(known.split(".").at(-1)));
}

export const openingOf = (menu) => ({ ...menu.defaults, ...Object.values(menu.presets)[0] });

/** Every setting for a query string, and the names in it that could not be used. */
export function readLink(search, menu) {
  const query = new URLSearchParams(search);
  const opening = openingOf(menu);
  const ours = [...query.keys()].some((name) => name === "v" || Object.hasOwn(menu.defaults, name));
  if (!ours) return { settings: opening, ignored: [] };
  if ((query.get("v") ?? VERSION) !== VERSION) return { settings: opening, ignored: ["v"] };
  query.delete("v");
  const settings = { ...menu.defaults };
  const ignored = [];
  for (const [name, text] of query) {
    const value = readValue(name, text, menu);
    if (value !== undefined) settings[name] = value;
    else if (isMeantForUs(name, menu)) ignored.push(name);
  }
  return { settings, ignored };
}

const write = (value) => (Array.isArray(value) ? value.map((item) => [item].flat().join("_")).join(",") : String(value));

export const same = (a, b) => write(a) === write(b);

/** The query string for these settings, leaving out those at their default. */
export function writeLink(settings, { defaults }) {
  const names = Object.keys(defaults).filter((name) => name in settings && !same(settings[name], defaults[name]));
  return [`?v=${VERSION}`, ...names.map((name) => `${name}=${write(settings[name])}`)].join("&");
}
