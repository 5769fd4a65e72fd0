/**
 * @import { Owner } from './owner.js'
 * @import { Notice } from './wire.js'
 */
import { noticeMessage } from './messages.js';

/**
 * Hands a notice to its agent, unless the agent knows already.
 * @param {Owner} owner
 * @param {Notice} notice
 * @param {number} maxWakes
 */
export async function deliver(owner, { notice, summary, wake, command: state }, maxWakes) {
  // A quick command's notice can overtake the answer to the call that started it.
  await Promise.allSettled(owner.silentStarts);
  const command = state && owner.track(state);
  if (state) await command?.update(state);
  // A plugin may run commands without end, and nothing asks for their records again.
  if (command?.silent && !command.running) owner.commands.delete(command.state.uid);
  if (owner.disposed || command?.silent || command?.told) return;

  const { agent } = owner;
  const message = noticeMessage(JSON.stringify({ ...notice, job_id: command?.jobId }), summary);
  if (wake && agent.status === 'idle' && owner.wakes < maxWakes) {
    owner.wakes++;
    agent.followup(message);
    return;
  }
  agent.inject(message);
  if (command) command.retract = () => agent.inbox.remove(message.id);
}

/**
 * Makes the notices that a bridge which has ended can no longer send.
 * @param {Owner} owner
 * @returns {Notice[]}
 */
export function lossNotices(owner) {
  return [...owner.commands.values()]
    .filter((command) => command.running)
    .map(({ state }) => {
      const end = /** @type {const} */ ({ status: 'failed', exit_code: null, termination_reason: 'PROVIDER_LOST' });
      return {
        owner: owner.id,
        notice: {
          notification_type: 'shell_background_result',
          ...state.target,
          command_preview: state.preview,
          ...end,
          output_preview: '',
          output_available: false,
          more: false,
        },
        summary: `Lost when BetterShell ended: ${state.preview}`,
        wake: false,
        command: { ...state, ...end },
      };
    });
}
