import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startDsh } from './harness/dsh.js';

const has = assert.partialDeepStrictEqual;

function assertUnasked({ error }, pattern) {
  assert.equal(error?.code, 'APPROVAL_REQUIRED');
  assert.match(error.message, pattern);
}

for (const mode of ['read-only', 'workspace-write']) {
  test(`headless in ${mode}`, async (t) => {
    const dsh = await startDsh(t, { mode, settings: { allowedCommands: ['echo'] } });
    const { main } = dsh;
    const made = (name) => existsSync(join(dsh.workspace, name));

    await t.test('says that nobody can be asked, and what to do', async () => {
      assertUnasked(await main.run('touch unasked'), /nobody to ask.*confine: true.*allowedCommands.*danger-full-access/);
      assertUnasked(await main.call('shell_session', { operation: 'create', session_name: 's' }), /nobody to ask/);
      assert(!made('unasked'));
      has(await main.run('echo covered'), { output: 'covered\n' });
    });

    await t.test('runs what is allowed, once, and nothing that is rejected', async () => {
      await dsh.inside(({ ctx, kept }) => {
        const answers = ['allowed-once', 'rejected'];
        kept.asked = [];
        ctx.on('approval/request', async ({ reason }) => kept.asked.push(reason) && answers.shift());
      });
      has(await main.run('echo x >>allowed; cat allowed', { env: { COLOUR: 'teal' } }), { output: 'x\n' });
      has(await main.run('touch rejected'), { error: { code: 'APPROVAL_REJECTED' } });
      assert(!made('rejected'));
      const asked = await dsh.inside(({ kept }) => kept.asked);
      assert.equal(asked.length, 2);
      for (const part of ['echo x >>allowed; cat allowed', dsh.workspace, 'bash', 'COLOUR', 'teal']) assert(asked[0].includes(part), part);
    });

    await t.test('tells a subagent that it cannot ask', async () => {
      const child = dsh.model.chat('child');
      const delegated = main.text('subagent', { description: 'A task', prompt: child.prompt, run_in_background: false });
      assertUnasked(await child.run('touch delegated'), /subagent cannot ask.*confine: true/);
      await child.say('I could not.');
      await delegated;
      assert(!made('delegated'));
    });
  });
}

test("the agent's mode at each call decides, not the environment", async (t) => {
  const dsh = await startDsh(t, { mode: 'danger-full-access' });
  const { main } = dsh;
  const setMode = (mode) => dsh.inside((probe, next) => void probe.agent().session.append('sandbox/mode', { mode: next }), mode);

  await main.open('wide');
  await setMode('read-only');
  assertUnasked(await main.run('touch narrowed', { session_name: 'wide' }), /prompts are off/);
  assertUnasked(await main.call('shell_write', { session_name: 'wide', text: 'touch narrowed\n' }), /prompts are off/);
  has(await (await dsh.agent('other')).run('ls'), { output: '', exit_code: 0 });

  await setMode('danger-full-access');
  has(await main.run('echo again', { session_name: 'wide' }), { output: 'again\n' });
  await dsh.editSettings({ approvalMode: 'always' });
  assertUnasked(await main.run('true'), /approvalMode from "always"/);
});

test('a mode that cannot be resolved asks', async (t) => {
  const rows = ['sandbox-policy', 'bash-sandbox', 'fs-sandbox', 'permission', 'tool-bash', 'tool-fs', 'tool-str-replace-editor'];
  const { main } = await startDsh(t, { mode: 'danger-full-access', rows: rows.map((id) => ({ id, disabled: true })) });
  assertUnasked(await main.run('true'), /needs approval/);
});
