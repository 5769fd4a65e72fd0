/**
 * @import { Context } from '@deepseek-ai/cordis'
 * @import { Agent } from '@deepseek-ai/dsh-agent'
 */

/**
 * @typedef {object} Permission
 * @property {'ask' | 'confined' | 'unconfined'} permission
 * @property {{ prefix: string[], label: string }} [sandbox]
 * @property {Record<string, string>} [env] What shells need in that sandbox.
 */

/** Stands for the shell in the command line that DSH's sandbox wraps. */
const SHELL = 'shell';

/**
 * Says what DSH has agreed to for this agent, right now. Whatever cannot be told means asking.
 * @param {Context} ctx
 * @param {Agent} agent
 * @param {boolean} confine
 * @returns {Permission}
 */
export function permissionOf(ctx, agent, confine) {
  const policy = attempt(() => ctx.get('sandboxPolicy')?.resolve({ session: agent.session }));
  const mode = policy?.mode;
  if (mode === 'danger-full-access') return { permission: 'unconfined' };
  if (confine && policy && (mode === 'workspace-write' || mode === 'read-only')) {
    const argv = attempt(() => ctx.get('sandbox')?.confine([SHELL], { ...policy, mode }).argv) ?? [];
    if (argv.length > 1 && argv.at(-1) === SHELL) {
      // An agent's workspace never changes, so the mode alone tells its sandboxes apart.
      const sandbox = { prefix: argv.slice(0, -1), label: mode };
      // The Linux sandboxes hide any other temporary directory, or make it read-only.
      return { permission: 'confined', sandbox, env: process.platform === 'linux' ? { TMPDIR: '/tmp' } : {} };
    }
  }
  return { permission: 'ask' };
}

/**
 * @template T
 * @param {() => T} action
 */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}
