import assert from 'node:assert/strict';
import { test } from 'node:test';
import { JobOutput } from '../src/job-output.js';

// Each step is the settled text pushed, the unsettled text pushed, and what a read then gives.
const cases = {
  'an unfinished line is given once': [['a\n', 'name', 'a\nname'], ['', 'name? ', '? '], ['name? x\n', '', 'x\n'], ['', '', '']],
  'a redrawn line is given whole': [['', 'at 10%', 'at 10%'], ['', 'at 15%', 'at 15%'], ['at 1\n', '', 'at 1\n']],
  'lines above a redraw are not repeated': [['', 'one\ntwo\n', 'one\ntwo\n'], ['one\n', 'TWO\n', 'TWO\n']],
  'a line that is erased gives nothing': [['', 'wait', 'wait'], ['', '', ''], ['wait\n', '', 'wait\n']],
};

for (const [name, steps] of Object.entries(cases)) {
  test(name, () => {
    const output = new JobOutput();
    for (const [text, unsettled, wanted] of steps) {
      output.push({ text, unsettled });
      assert.equal(output.read(), wanted);
    }
  });
}
