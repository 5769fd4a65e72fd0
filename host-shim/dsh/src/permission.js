/**
 * @import { Context } from '@deepseek-ai/cordis'
 * @import { Agent } from '@deepseek-ai/dsh-agent'
 */

/**
 * @typedef {object} Permission
 * @property {'ask' | 'confined' | 'unconfined'} permission
 * @property {{ prefix: string[], label: string }} [sandbox]
 * @property {string} [mode] DSH's sandbox mode, if it could be resolved.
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
  if (mode === 'danger-full-access') return { permission: 'unconfined', mode };
  if (confine && policy && (mode === 'workspace-write' || mode === 'read-only')) {
    const argv = attempt(() => ctx.get('sandbox')?.confine([SHELL], { ...policy, mode }).argv) ?? [];
    if (argv.length > 1 && argv.at(-1) === SHELL) {
      // An agent's workspace never changes, so the mode alone tells its sandboxes apart.
      return { permission: 'confined', sandbox: { prefix: argv.slice(0, -1), label: mode }, mode };
    }
  }
  return { permission: 'ask', mode };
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
