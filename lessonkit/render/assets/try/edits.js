// A reader's edits, kept in localStorage. Later releases must be able to open this format:
//
//   "lessonkit.try.v1:<path of the page>:<hash of the original code>:<n>"  ->  {"original": "...", "edited": "..."}
//
// n counts earlier blocks of the page with the same code. Neither prose nor the block's position is in the key.
// A version that another tab's edit displaced is kept under the same key, followed by ":<hash of that version>".

export function hash(text) {
  let value = 0x811c9dc5; // FNV-1a
  for (const character of text) value = Math.imul(value ^ character.codePointAt(0), 0x01000193);
  return (value >>> 0).toString(16);
}

function read(key) {
  try {
    const { original, edited } = JSON.parse(localStorage.getItem(key));
    return typeof original === "string" && typeof edited === "string" ? { key, original, edited } : null;
  } catch {
    return null; // absent, damaged, or storage is forbidden
  }
}

function storedKeys() {
  try {
    return Object.keys(localStorage);
  } catch {
    return [];
  }
}

function likeness(a, b) {
  const [first, second] = [a, b].map((code) => new Set(code.match(/\w+/g)));
  return [...first].filter((word) => second.has(word)).length / (new Set([...first, ...second]).size || 1);
}

class Edit {
  #known = null; // the stored version that this tab last read or wrote

  /** `strays` gives the stored edits that are no block's current one, and that belong with this block. */
  constructor(key, original, strays) {
    Object.assign(this, { key, original, strays });
  }

  load() {
    return (this.#known = read(this.key)?.edited ?? this.original);
  }

  /** Returns whether the browser kept it. What another tab has stored meanwhile is set aside, and not overwritten. */
  save(edited) {
    try {
      const stored = read(this.key)?.edited;
      if (stored !== undefined && stored !== this.#known && stored !== edited) this.setAside(stored);
      if (edited === this.original) localStorage.removeItem(this.key);
      else this.#write(this.key, edited);
      for (const own of [this.#known, edited]) localStorage.removeItem(`${this.key}:${hash(own)}`);
      this.#known = edited;
      return true;
    } catch {
      return false;
    }
  }

  setAside(edited) {
    if (edited !== this.original) this.#write(`${this.key}:${hash(edited)}`, edited);
  }

  /** Other versions: of code that the page no longer has, or from another tab. They stay until opened or discarded. */
  others() {
    const current = read(this.key);
    return [...this.strays(), ...(current ? [current] : [])].filter(({ original, edited }) => original !== this.original || edited !== this.#known);
  }

  forget({ key }) {
    if (key === this.key) this.#write(key, this.#known);
    else localStorage.removeItem(key);
  }

  #write(key, edited) {
    localStorage.setItem(key, JSON.stringify({ original: this.original, edited }));
  }
}

/** One Edit for each block of this page, given their code. A stray goes to the block most like its original. */
export function editsOfPage(originals) {
  const prefix = `lessonkit.try.v1:${location.pathname.replace(/index\.html$/, "")}:`;
  const keys = originals.map((code, index) => `${prefix}${hash(code)}:${originals.slice(0, index).filter((other) => other === code).length}`);
  const home = (stray) => {
    const scores = originals.map((code, index) => stray.key.startsWith(`${keys[index]}:`) + likeness(code, stray.original));
    return scores.indexOf(Math.max(...scores));
  };
  const strays = () => storedKeys().filter((key) => key.startsWith(prefix) && !keys.includes(key)).map(read).filter(Boolean);
  return originals.map((code, index) => new Edit(keys[index], code, () => strays().filter((stray) => home(stray) === index)));
}
