/**
 * @import { JobId, JobOutcome, JobRegistry } from '@deepseek-ai/dsh-jobs'
 * @import { Owner } from './owner.js'
 * @import { CommandState } from './wire.js'
 */
import { setImmediate as nextTick } from 'node:timers/promises';
import { messageOf } from './faults.js';
import { JobOutput } from './job-output.js';

/** The longest wait that DSH accepts. */
const FOREVER_MS = 2 ** 31 - 1;

/** A command that outlived its call: its DSH job, and what its agent has been told. */
export class Background {
  /** @type {JobId | undefined} */
  jobId;
  /** Another plugin started it, so it is no job, and the agent gets no notice of it. */
  silent = false;
  /** The agent knows of its end, or asked for it. */
  told = false;
  /** Takes back the notice of its end, if the model has not seen that yet. @type {(() => void) | undefined} */
  retract;

  /** @type {Promise<JobOutcome> | undefined} */
  #jobDone;

  /** @param {CommandState} state */
  constructor(state) {
    this.state = state;
  }

  get running() {
    return this.state.status === 'running';
  }

  markTold() {
    this.told = true;
    this.retract?.();
  }

  /**
   * Takes in a later state. After an end, it resolves when the job agrees,
   * and a job_output that was waiting for it has returned.
   * @param {CommandState} state
   */
  async update(state) {
    if (this.running) this.state = state;
    if (this.running || !this.#jobDone) return;
    await this.#jobDone;
    await nextTick();
  }

  /**
   * Shows the command as a DSH job. If DSH has no room for one, the command runs on without.
   * @param {JobRegistry} jobs
   * @param {Owner} owner
   * @param {number} outputLimitBytes
   */
  startJob(jobs, owner, outputLimitBytes) {
    try {
      const label = this.state.preview;
      this.jobId = jobs.start({ kind: 'shell', label, owner: owner.agent, outputLimitBytes, run: () => this.#run(owner) });
    } catch {
      return;
    }
    // DSH announces the end of a job itself unless somebody waits for it, and ours is to be the only notice.
    jobs.wait(this.jobId, FOREVER_MS, owner.agent).catch(() => {});
  }

  /** @param {Owner} owner */
  #run(owner) {
    const output = new JobOutput();
    const stop = new AbortController();
    let ended = false;
    this.#jobDone = owner
      .follow(this.state.target, { signal: stop.signal, onOutput: (next) => output.push(next) })
      .then((end) => outcomeOf((this.state = end)))
      .catch((error) => /** @type {JobOutcome} */ ({ status: this.told ? 'killed' : 'failed', detail: messageOf(error) }))
      .finally(() => (ended = true));
    return {
      done: this.#jobDone,
      cancel: () => {
        this.markTold();
        // DSH's teardown waits for `done`, so a cancel that fails must settle it too.
        owner.kill(this.state.target).catch((error) => stop.abort(error));
      },
      readOutput: () => {
        if (ended) this.markTold();
        return output.read();
      },
    };
  }
}

/**
 * @param {CommandState} end
 * @returns {JobOutcome}
 */
function outcomeOf({ status, exit_code, termination_reason }) {
  return {
    status: status === 'completed' || status === 'failed' ? status : 'killed',
    detail: termination_reason ?? `exit code: ${exit_code}`,
  };
}
