import { expect, test } from 'vitest';
import { BoundedMap } from './bounded-map.js';

test('forgets the entry written longest ago, however often it has overflowed', () => {
  const map = new BoundedMap<number, number>(3);
  for (let key = 0; key < 1000; key++) map.set(key, key);
  expect([...map.keys()]).toEqual([997, 998, 999]);
  map.set(997, 0).set(1, 1).set(2, 2);
  expect([...map.keys()]).toEqual([997, 1, 2]);
});
