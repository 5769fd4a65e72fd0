import { once } from 'node:events';

/** Only ends a test that would hang. */
const PATIENCE_MS = 60_000;

/** Resolves to the first truthy value of check, which is tried now and after each 'change' of emitter. */
export async function until(emitter, check, what) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  for (let value; ; ) {
    if ((value = check())) return value;
    await once(emitter, 'change', { signal }).catch((cause) => {
      throw new Error(`gave up waiting for ${what}`, { cause });
    });
  }
}
