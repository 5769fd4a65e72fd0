/**
 * @import { Context } from '@deepseek-ai/cordis'
 * @import Schemastery from '@deepseek-ai/schemastery'
 */
import { messageOf, ShellError } from './faults.js';

const SECTION = /** @type {import('@deepseek-ai/dsh-settings').SettingsNamespace} */ ('better-shell-terminal');

/**
 * @typedef {object} JsonSchema
 * @property {string} type
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {string[]} [enum]
 * @property {JsonSchema} [items]
 * @property {Record<string, JsonSchema>} [properties]
 * @property {JsonSchema} [additionalProperties]
 */

/** Our section of DSH's settings, over the plugin's own config. */
export class Section {
  #ctx;
  #config;
  #onChange;
  /** @type {{ get(): object } | undefined} */
  #scope;

  /**
   * @param {Context} ctx
   * @param {object} config
   * @param {() => void} onChange
   */
  constructor(ctx, config, onChange) {
    this.#ctx = ctx;
    this.#config = config;
    this.#onChange = onChange;
  }

  /** Until it is, DSH tells us of no edit. */
  get registered() {
    return this.#scope !== undefined;
  }

  /**
   * Returns the keys that the user set, and no others.
   * @param {() => Promise<JsonSchema>} fetchSchema
   */
  async read(fetchSchema) {
    if (this.#scope) return this.#scope.get();
    const { default: z } = await import('@deepseek-ai/schemastery');
    const schema = describeOnly(translate(z, await fetchSchema()));
    try {
      const scope = this.#ctx.settings.register(SECTION, schema, { base: this.#config });
      scope.watch(this.#onChange);
      this.#scope = scope;
      return scope.get();
    } catch (error) {
      // A heading with nothing below it is null in YAML, and DSH refuses to register that.
      if (Reflect.get(this.#ctx.settings, 'document')?.[SECTION] === null) return this.#config;
      throw new ShellError('CONFIG_INVALID', `${messageOf(error)}. Correct it in DSH's settings.yaml.`);
    }
  }
}

/**
 * Keeps a schema's description but lets every value through as it is. If DSH applied the schema, its defaults
 * would mask the environment, and a bad value would be dropped without a word. The bridge is the one judge.
 * @param {Schemastery} schema
 * @returns {Schemastery}
 */
function describeOnly(schema) {
  return new Proxy(schema, { apply: (_schema, _this, [value]) => value });
}

/**
 * @param {typeof Schemastery} z
 * @param {JsonSchema} node
 * @returns {Schemastery}
 */
function translate(z, node) {
  const schema = typeOf(z, node);
  Object.assign(schema.meta, { description: node.description, default: node.default, min: node.minimum, max: node.maximum });
  return schema;
}

/**
 * @param {typeof Schemastery} z
 * @param {JsonSchema} node
 * @returns {Schemastery}
 */
function typeOf(z, node) {
  if (node.enum) return z.union(node.enum);
  if (node.items) return z.array(translate(z, node.items));
  if (node.additionalProperties) return z.dict(translate(z, node.additionalProperties));
  if (node.properties) {
    return z.object(Object.fromEntries(Object.entries(node.properties).map(([key, value]) => [key, translate(z, value)])));
  }
  if (node.type === 'integer') return z.number().step(1);
  return node.type === 'boolean' ? z.boolean() : z.string();
}
