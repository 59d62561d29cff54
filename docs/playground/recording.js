// The opening run, as record.py saw it when the site was built. It answers as live.py would, until that must take over.
import { download } from "../assets/lessonkit/try/python.js";

const file = (name) => new URL(`opening/${name}`, import.meta.url);

export class Recording {
  #shown = 0; // the index of the frame

  static async load() {
    const packed = await download(file("pictures.bin"), "blob");
    return new Recording(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).json());
  }

  constructor({ steps, stateEvery, fixed, frames }) {
    const { reach, points, validation } = fixed;
    const shared = { reach, points: Float32Array.from(points), validation: Float32Array.from(validation) };
    for (const side of "ab") {
      const sums = new Int16Array(frames[0][side].logits.length);
      for (const { [side]: view } of frames) view.logits = Float32Array.from(view.logits, (change, at) => Math.sinh((sums[at] += change) / steps));
    }
    Object.assign(this, { stateEvery, frames: frames.map((frame) => ({ ...shared, ...frame })) });
  }

  start() {
    return this.frames[(this.#shown = 0)];
  }

  /** How many epochs off the next frame is, or undefined after the last. */
  get stride() {
    const [now, next] = this.frames.slice(this.#shown, this.#shown + 2);
    return next && next.epoch - now.epoch;
  }

  next() {
    return this.frames[++this.#shown];
  }

  /** The arguments of `live.resume` that follow the settings. Without a state, it trains from the start. */
  async handOver() {
    const { epoch } = this.frames[this.#shown];
    const saved = epoch - (epoch % this.stateEvery);
    return [epoch, saved ? await download(file(`state-${saved}.json`), "json").catch(() => null) : null];
  }
}
