import { expect, it } from 'vitest';
import { holdRows } from './hold-rows';

it('keeps held rows in place, even those pushed off the page, while their contents change', () => {
  const held = [
    { id: 'b', status: 'active' },
    { id: 'a', status: 'completed' },
  ];
  const latest = [
    { id: 'c', status: 'active' },
    { id: 'b', status: 'failed' },
  ];
  expect(holdRows(held, latest)).toEqual({
    rows: [
      { id: 'b', status: 'failed' },
      { id: 'a', status: 'completed' },
    ],
    waiting: 1,
  });
});
