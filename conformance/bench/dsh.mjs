// Answers the benchmark's requests with one of DSH's own bash tools, and no model.
// Its arguments are "persistent" or "single", and a workspace.
import readline from 'node:readline';
import { Context } from '@deepseek-ai/cordis';

const [tool, workspace] = process.argv.slice(1);
const context = new Context();

/**
 * @param {string} names DSH packages without their common prefix, separated by spaces
 * @param {object} [config]
 */
async function mount(names, config = {}) {
  for (const name of names.split(' ')) {
    const plugin = await import(`@deepseek-ai/dsh-${name}`);
    await context.plugin(plugin.default ?? plugin, config);
  }
}

await mount('llm session system-prompt tools agent');
await mount('agent-loop', { agents: [] });
await mount('jobs-local user-approval subprocess-local sandbox-local');
await mount('sandbox-policy', { mode: 'danger-full-access', workspaceRoot: workspace });
if (tool === 'persistent') {
  await mount('terminal terminal-bash tool-bash-persistent');
} else {
  await mount('shell-env', { dshHome: workspace });
  await mount('bash-sandbox tool-bash');
}
const { agent, dispose } = await context.agents.create({ sessionId: 'session-bench', meta: { cwd: workspace } });
const required = tool === 'persistent' ? {} : { description: 'A benchmark' };

for await (const line of readline.createInterface(process.stdin)) {
  const { id, method: name, params } = JSON.parse(line);
  const call = { callId: `call-${id}`, name, arguments: { ...required, ...params }, agent, signal: new AbortController().signal };
  const { content } = await context.tools.execute(call);
  process.stdout.write(`${JSON.stringify({ id, result: content[0].text })}\n`);
}
await dispose();
await context.fiber.dispose();
