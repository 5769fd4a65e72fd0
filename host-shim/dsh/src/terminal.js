// The plugin `better-shell-terminal`: runs the bridge, and provides the `betterShell` service.
import { report } from './faults.js';
import { Owners } from './owners.js';
import { createService } from './service.js';
import { Shim } from './shim.js';

export const name = 'better-shell-terminal';
export const inject = ['settings'];

/**
 * What the tools plugin gets, as the service `betterShellRuntime`. It is no promise to other plugins.
 * @typedef {{ shim: Shim, owners: Owners }} Runtime
 */

/**
 * @param {import('@deepseek-ai/cordis').Context} ctx
 * @param {object | null} [config]
 */
export async function apply(ctx, config) {
  try {
    const shim = new Shim(ctx, config ?? {});
    const owners = new Owners(ctx, shim);
    ctx.effect(() => async () => {
      await shim.close();
      await owners.close();
    });
    // Without a controller, DSH starts no job for a preset that lacks its job_* tools. Ours read and stop jobs too.
    ctx.inject(['jobs'], ({ jobs }) => void jobs.attachController(name));

    // A failed start has been reported, and each call tries again.
    await shim.ready().catch(() => {});
    ctx.provide('betterShellRuntime', { shim, owners });
    ctx.provide('betterShell', createService(shim, owners));
  } catch (error) {
    // Throwing would end DSH.
    report(error);
  }
}
