/**
 * @import { Context } from '@deepseek-ai/cordis'
 * @import { ToolDefinition, ToolExecution } from '@deepseek-ai/dsh-tools'
 * @import { Runtime } from './terminal.js'
 * @import { Tool } from './wire.js'
 */
import { ask } from './approval.js';
import { presentCall, presentResult } from './cards.js';
import { ShellError } from './faults.js';
import { resolveJobId } from './job-ids.js';

/** The least that the bridge accepts as a bound for results. */
const MIN_RESULT_BYTES = 8192;
const JOB_ID_BYTES = 64;

/**
 * @param {Context} ctx
 * @param {Runtime} runtime
 * @param {Tool} tool
 * @returns {ToolDefinition}
 */
export function defineTool(ctx, runtime, { name, description, schema }) {
  return {
    name,
    description,
    parameters: schema,
    output: { schema: { type: 'object' }, render: (_args, result) => [{ type: 'text', text: JSON.stringify(result) }] },
    async execute(args, exec) {
      try {
        return await call(ctx, runtime, args, exec);
      } catch (error) {
        if (!(error instanceof ShellError)) throw error;
        // Of an error, DSH passes on only the message.
        const { code, message, retryable } = error;
        throw new Error(JSON.stringify({ error: { code, message, retryable } }), { cause: error });
      }
    },
    // DSH puts "Error: " before a message, after which it is no longer JSON.
    finalizeContent: (_exec, { error }) => (error?.message.startsWith('{"error":') ? [{ type: 'text', text: error.message }] : undefined),
    presentCall: (args) => presentCall(name, args),
    presentResult: (_args, result) => presentResult(result),
  };
}

/**
 * @param {Context} ctx
 * @param {Runtime} runtime
 * @param {unknown} modelArgs
 * @param {ToolExecution} exec
 */
async function call(ctx, { owners }, modelArgs, exec) {
  const owner = owners.of(exec.agent);
  const args = resolveJobId(exec.name, modelArgs, (id) => [...owner.commands.values()].find(({ jobId }) => jobId === id));
  const limit = inlineLimit(ctx);
  const { result, command: state } = await owner.call(exec.name, args, {
    exec,
    approve: (question) => ask(ctx, owner.agent, exec, question),
    maxResultBytes: Math.max(limit - JOB_ID_BYTES, MIN_RESULT_BYTES),
  });
  if (!state) return result;

  let command = owner.commands.get(state.uid);
  if (state.status !== 'running') {
    command?.markTold();
    await command?.update(state);
    return result;
  }
  command ??= owner.track(state);
  if (exec.name === 'shell_execute') command.silent = false;
  const jobs = ctx.get('jobs');
  if (jobs && command.running && !command.jobId && !command.silent) command.startJob(jobs, owner, limit);
  return command.jobId ? { ...result, job_id: command.jobId } : result;
}

/**
 * Returns the size above which DSH cuts the middle out of a result.
 * @param {Context} ctx
 * @returns {number}
 */
function inlineLimit(ctx) {
  const rows = [...(ctx.get('loader')?.entries() ?? [])];
  return rows.find(({ options }) => options.id === 'spill-policy')?.fiber?.config?.maxInlineBytes ?? 50_000;
}
