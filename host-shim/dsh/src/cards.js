// How calls look in the Web UI. DSH replays these from its log, with arguments that nobody has checked.
/** @import { ToolCallView, ToolResult, ToolResultView } from '@deepseek-ai/dsh-tools' */

/** A card knows only of exit codes and signals, so any other state is written below the output. */
const REMARKS = new Map([
  ['background', 'still running'],
  ['running', 'still running'],
  ['timeout', 'timed out'],
  ['cancelled', 'cancelled'],
]);

/** @param {unknown[]} parts */
const words = (...parts) => parts.filter((part) => typeof part === 'string' && part).join(' ');

/**
 * @param {string} tool
 * @param {any} args
 * @returns {ToolCallView}
 */
export function presentCall(tool, args) {
  const target = words(args?.session_name, args?.command_id, args?.task_id);
  if (tool === 'shell_execute') {
    const command = words(args?.command);
    const cwd = words(args?.cwd);
    return { card: 'terminal', title: command, description: target ? `${target}: ${command}` : command, ...(cwd && { cwd }) };
  }
  // What is written is left out: it may be the answer to a secret prompt.
  if (tool === 'shell_write') return { card: 'terminal', title: `write to ${target}`, description: target };
  const title = words(args?.operation, target);
  return tool === 'shell_read' ? { card: 'terminal', title: `read ${title}`, description: title } : { card: 'generic', title, kind: 'execute' };
}

/**
 * A result with output gets a terminal card; any other is shown as its JSON.
 * @param {ToolResult} result
 * @returns {ToolResultView | undefined}
 */
export function presentResult({ content: [block], isError }) {
  if (isError || block?.type !== 'text') return undefined;
  let result;
  try {
    result = JSON.parse(block.text);
  } catch {
    // Compaction has trimmed it.
    return undefined;
  }
  const { screen, output, exit_code: exitCode, signal, status, command_status: commandStatus } = result;
  const text = screen ?? output;
  if (typeof text !== 'string') return undefined;
  const remark = REMARKS.get(commandStatus ?? status);
  return {
    card: 'terminal',
    output: remark ? `${text}${/[^\n]$/.test(text) ? '\n' : ''}[${remark}]` : text,
    ...(signal ? { signal } : typeof exitCode === 'number' && { exitCode }),
  };
}
