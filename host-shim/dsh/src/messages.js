import { randomUUID } from 'node:crypto';

/** DSH's bound for the collapsed row of a notice. */
const SUMMARY_LENGTH = 120;

/**
 * Makes a message for the model, which the Web UI shows by its summary.
 * @param {string} text
 * @param {string} summary
 * @returns {import('@deepseek-ai/dsh-llm').UserMessage}
 */
export function noticeMessage(text, summary) {
  const short = summary.length > SUMMARY_LENGTH ? `${summary.slice(0, SUMMARY_LENGTH - 1).toWellFormed()}…` : summary;
  return {
    id: /** @type {import('@deepseek-ai/dsh-llm').MessageId} */ (randomUUID()),
    role: 'user',
    content: [{ type: 'text', text }],
    source: { kind: 'plugin', plugin: 'better-shell', form: 'notice', summary: short },
  };
}
