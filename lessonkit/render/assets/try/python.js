// Python in a Web Worker. Nothing is downloaded until the first call.
import where from "./where.js";

const PATIENCE = 90_000; // milliseconds without any sign of life from a download, or from Python as it starts
const root = new URL("../../../", import.meta.url);

/** The address of "pyodide" or "editor", or null if the site was built without it. */
export const locate = (name) => where[name] && new URL(where[name], root).href;

export const NO_RUNTIME =
  "This site was built without Python for the browser. Its author can add it: run `lessonkit runtime` " +
  "and build again, or point lessonkit's `pyodide_url` setting at a Pyodide distribution.";

/** The rejection of every call that `stop` cut short. */
export class Stopped extends Error {}

/** Fetch a small file whole, and read it as "text", "json" or "blob". */
export async function download(url, form) {
  const name = new URL(url, location.href).pathname.split("/").at(-1);
  const lost = () => Promise.reject(new Error(`The connection was lost while fetching ${name}.`));
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE) }).catch(lost);
  if (!response.ok) throw new Error(`The server answered ${response.status} for ${name}.`);
  return response[form]().catch(lost);
}

/** Show a download in a <progress>, and return words for it. */
export function describeProgress(bar, loaded) {
  if (!where.bytes) return `Loading Python: ${(loaded / 1e6).toFixed(0)} MB so far`;
  bar.value = Math.min(1, loaded / where.bytes);
  if (loaded >= where.bytes) return "Starting Python";
  return `Loading Python: ${(loaded / 1e6).toFixed(0)} of ${(where.bytes / 1e6).toFixed(0)} MB`;
}

export class Python {
  onProgress = () => {}; // bytes downloaded
  onOutput = () => {}; // printed text
  onPicture = () => {}; // its addresses for a light page and for a dark one
  #worker = null;
  #ready = null;
  #calls = new Map();
  #count = 0;

  /** Resolves once Python and NumPy are loaded. After a failure or a stop, the next call starts afresh. */
  start() {
    if (!where.pyodide) return Promise.reject(new Error(NO_RUNTIME));
    if (this.#worker) return this.#ready;
    const worker = (this.#worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" }));
    worker.onerror = (event) => this.stop(new Error(`Python could not be loaded: ${event.message ?? "the connection was lost."}`));
    worker.onmessage = ({ data }) => {
      if (worker !== this.#worker) return;
      if ("loaded" in data) return heard(), this.onProgress(data.loaded);
      if ("text" in data) return this.onOutput(data.text);
      if ("picture" in data) return this.onPicture(data.picture);
      if ("fatal" in data) return this.stop(new Error(data.fatal));
      const { resolve, reject } = this.#calls.get(data.id);
      this.#calls.delete(data.id);
      "error" in data ? reject(new Error(data.error)) : resolve(data.result);
    };
    let timer;
    const heard = () => {
      clearTimeout(timer);
      if (starting) timer = setTimeout(() => this.stop(new Error("Python could not be loaded: nothing more is arriving.")), PATIENCE);
    };
    let starting = true;
    heard();
    return (this.#ready = this.#send({ pyodide: locate("pyodide") }).finally(() => ((starting = false), heard())));
  }

  /** Call "module.function" with plain data. `imports` lists code whose packages a full Pyodide should load first. */
  async call(name, args = [], imports = []) {
    await this.start();
    return this.#send({ name, args, imports });
  }

  /** End the worker, whatever it is doing. */
  stop(reason = new Stopped()) {
    this.#worker?.terminate();
    this.#worker = null;
    for (const { reject } of this.#calls.values()) reject(reason);
    this.#calls.clear();
  }

  #send(message) {
    return new Promise((resolve, reject) => {
      if (!this.#worker) return reject(new Stopped());
      this.#calls.set(++this.#count, { resolve, reject });
      this.#worker.postMessage({ id: this.#count, ...message });
    });
  }
}
