// Run from the repository's root, so that it covers all the JavaScript there.
import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['.cache/', 'dist/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      'no-shadow': 'error',
      'no-throw-literal': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
];
