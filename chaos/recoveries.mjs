/** Times how long the windows of a killed worker take to start again. */
export class Recoveries {
  #waiting = new Map();
  #done = [];
  #delays = [];

  constructor(workers) {
    for (const { proxy } of workers) proxy.on('begin', ({ window }) => this.#restarted(window));
  }

  died(loads) {
    for (const { window, run } of loads) this.#waiting.set(window, { run, from: Date.now() });
  }

  /** Notes a second fault that holds up every run, or just `run`, for as long as `fault` takes. */
  async delayedBy(fault, run = undefined) {
    const delay = { run, from: Date.now(), to: Infinity };
    this.#delays.push(delay);
    await fault();
    delay.to = Date.now();
  }

  /** In seconds. A window whose run was cancelled meanwhile never starts again, and is not counted. */
  summary() {
    const delayed = ({ run, from, to }) =>
      this.#delays.some((delay) => (delay.run ?? run) === run && delay.from < to && delay.to > from);
    const describe = (recoveries) => {
      const seconds = recoveries.map(({ from, to }) => (to - from) / 1000).sort((a, b) => a - b);
      return { windows: seconds.length, median: seconds[seconds.length >> 1], longest: seconds.at(-1) };
    };
    return { all: describe(this.#done), undelayed: describe(this.#done.filter((one) => !delayed(one))) };
  }

  #restarted(window) {
    const recovery = this.#waiting.get(window);
    if (this.#waiting.delete(window)) this.#done.push({ ...recovery, to: Date.now() });
  }
}
