/** Characters kept for the next job_output. The terminal keeps the whole, for shell_read. */
const KEPT = 16_000;
const DROPPED = '[earlier output left out; shell_read gives all of it, with this job id as task_id]\n';

/** The output that job_output has not given yet. DSH reads it synchronously, so it is pushed here. */
export class JobOutput {
  #settled = '';
  #unsettled = '';
  /** The unsettled text at the last read, which is how the text now held began. */
  #given = '';
  #dropped = false;

  /** @param {import('./wire.js').Output} output */
  push({ text, unsettled }) {
    this.#settled += text;
    this.#unsettled = unsettled;
    if (this.#settled.length > KEPT) {
      this.#settled = this.#settled.slice(-KEPT).toWellFormed();
      this.#given = '';
      this.#dropped = true;
    }
  }

  read() {
    const whole = this.#settled + this.#unsettled;
    const text = (this.#dropped ? DROPPED : '') + whole.slice(unchanged(this.#given, whole));
    this.#settled = '';
    this.#given = this.#unsettled;
    this.#dropped = false;
    return text;
  }
}

/**
 * Says how much of `now` need not be given again: all of `given`, or the lines before the first redrawn one.
 * @param {string} given
 * @param {string} now
 */
function unchanged(given, now) {
  if (now.startsWith(given)) return given.length;
  let same = 0;
  while (given[same] === now[same]) same++;
  return now.slice(0, same).lastIndexOf('\n') + 1;
}
