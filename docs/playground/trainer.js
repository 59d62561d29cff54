// Keeps the Python in the worker in step with the settings, one call at a time. All training happens there.
import { download, Python } from "../assets/lessonkit/try/python.js";
import { same } from "./link.js";
import { Recording } from "./recording.js";

const RUN_SECONDS = 6; // a quick run is slowed to this, so that it can be watched
const MODULES = ["live.py", "repeating.py"];
const changesLive = (name) => /^([ab]\.(l1|decay|dropout)|lr|batch|epochs|add|flip)$/.test(name);

export class Trainer {
  python = new Python();
  ready = false; // whether Python is
  frame = null;
  history = null;
  rate = 0; // epochs a second
  mode = "paused"; // or "playing", or "finished": a finished run plays again when a setting changes
  #restart = true;
  #changes = {};
  #changedOnTheWay = false;
  #steps = 0;
  #sharp = false;
  #busy = true; // until `begin`
  #recording = null;
  #replaying = null; // the settings of the run, while its frames come from the recording
  #loaded = Promise.withResolvers();

  constructor(settings, opening, onUpdate, onError) {
    Object.assign(this, { settings, opening, onUpdate, onError });
  }

  /** The recording comes first, and has the line to itself. */
  async begin() {
    if (this.#isOpening) this.#recording = await Recording.load().catch(() => null);
    this.#busy = false;
    this.#work();
  }

  /** After a failure it may be called again. Whatever waits for Python goes on waiting meanwhile. */
  async load(payloadUrl) {
    const modules = MODULES.map((name) => download(new URL(name, import.meta.url), "text"));
    const [payload, , ...sources] = await Promise.all([download(payloadUrl, "json"), this.python.start(), ...modules]);
    MODULES.forEach((name, index) => (payload.modules[name] = sources[index]));
    await this.python.call("runner.install", [payload]);
    this.ready = true;
    this.#loaded.resolve();
    this.#set(this.mode);
  }

  get #isOpening() {
    return Object.keys(this.opening).every((name) => same(this.opening[name], this.settings[name]));
  }

  /** The epoch at which the run will next stop by itself. */
  get end() {
    const { epochs } = this.settings;
    const epoch = this.frame?.epoch ?? 0;
    return Math.max(1, Math.ceil((epoch + (this.mode === "finished" ? 0 : 1)) / epochs)) * epochs;
  }

  get halted() {
    return !this.#restart && this.frame.a.state !== "training" && this.frame.b.state !== "training";
  }

  /** Whether a fresh run with the same settings would end elsewhere than this one. */
  get hasAPast() {
    return this.#changedOnTheWay || this.frame?.epoch > this.settings.epochs;
  }

  /** A network that has stopped or diverged cannot take a change, so the run starts again. */
  change(changes) {
    const names = Object.keys(changes);
    const reaches = (side) => names.some((name) => name !== "epochs" && (name.startsWith(`${side}.`) || !name.includes(".")));
    const tooLate = [..."ab"].some((side) => this.frame && this.frame[side].state !== "training" && reaches(side));
    this.settings = { ...this.settings, ...changes };
    if (tooLate || !names.every(changesLive)) this.#restart = true;
    else Object.assign(this.#changes, changes);
    this.#set(this.mode === "paused" ? "paused" : "playing");
  }

  play() {
    if (this.frame && this.halted) this.#restart = true;
    this.#set("playing");
  }

  pause() {
    this.#set("paused");
  }

  step() {
    this.#steps++;
    this.#set("paused");
  }

  reset() {
    this.#restart = true;
    this.#steps = 0;
    this.#set("paused");
  }

  #set(mode) {
    this.mode = mode;
    this.onUpdate();
    this.#work();
  }

  async #work() {
    if (this.#busy) return;
    this.#busy = true;
    try {
      let clock = null; // the time and epoch from which speed is measured
      for (;;) {
        if (this.#restart) {
          [this.#restart, this.#changes, this.#changedOnTheWay, clock] = [false, {}, false, null];
          this.#replaying = this.#recording && this.#isOpening ? this.settings : null;
          this.#replaying ? this.#show(this.#recording.start()) : await this.#call("start", this.settings);
        } else if (Object.keys(this.#changes).length) {
          const changes = this.#changes;
          [this.#changes, clock] = [{}, null];
          this.#changedOnTheWay ||= this.frame.epoch > 0 && Object.keys(changes).some((name) => name !== "epochs");
          await this.#call("change", changes);
        } else if (this.#steps) {
          this.#steps--;
          await this.#call("advance", 1);
        } else if (this.mode === "playing") {
          if (this.#replaying && !this.#recording.stride) await this.#call("sharpen");
          await this.#advance((clock ??= { time: performance.now(), epoch: this.frame.epoch }));
        } else if (!this.#sharp && this.ready) {
          clock = null;
          await this.#call("sharpen");
        } else break;
      }
    } catch (error) {
      [this.mode, this.#restart, this.ready, this.#loaded] = ["paused", true, false, Promise.withResolvers()];
      this.onError(error);
    }
    this.#busy = false;
    this.onUpdate();
  }

  get settled() {
    return this.ready && !this.#busy;
  }

  async #advance(clock) {
    const seconds = () => (performance.now() - clock.time) / 1000;
    const [end, { epoch }] = [this.end, this.frame];
    const due = Math.ceil((seconds() * this.settings.epochs) / RUN_SECONDS) + clock.epoch - epoch;
    if (due < (this.#replaying ? this.#recording.stride : 1)) return new Promise((resolve) => setTimeout(resolve, 16));
    this.#replaying ? this.#show(this.#recording.next()) : await this.#call("advance", Math.min(due, end - epoch));
    this.rate = this.#replaying ? 0 : (this.frame.epoch - clock.epoch) / seconds();
    const waiting = this.#restart || Object.keys(this.#changes).length;
    if (this.mode === "playing" && !waiting && (this.frame.epoch >= end || this.halted)) this.mode = "finished";
  }

  /** The script that repeats this run. */
  async script() {
    if (this.#replaying) this.pause(); // at which the live network takes over
    while (this.#replaying || !this.frame) await new Promise((resolve) => setTimeout(resolve, 50));
    return this.python.call("live.script");
  }

  async #call(name, ...args) {
    await this.#loaded.promise;
    if (this.#replaying) {
      await this.python.call("live.resume", [this.#replaying, ...(await this.#recording.handOver())]);
      this.#replaying = null;
    }
    this.#show(await this.python.call(`live.${name}`, args), name === "sharpen");
  }

  #show(frame, sharp = false) {
    if (frame.since === 0) this.history = { a: { train: [], val: [] }, b: { train: [], val: [] } };
    for (const side of "ab") for (const set of ["train", "val"]) this.history[side][set].push(...frame[side][set]);
    [this.frame, this.#sharp] = [frame, sharp];
    this.onUpdate();
  }
}
