import { setTimeout as pause } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Turns } from './turns.js';

function slowStore(check = () => {}) {
  let value = 0;
  const functions = {
    read: () => pause(1).then(() => value),
    write: (next: number) => pause(1).then(() => (value = next)),
    fail: () => pause(1).then(() => Promise.reject(new Error('down'))),
  };
  return { plain: functions, guarded: new Turns().guard(functions, check) };
}

async function addUp(store): Promise<number> {
  const add = async (index: number) => {
    await pause(index % 3);
    await store.fail().catch(() => {});
    const [value] = await Promise.all([store.read(), store.read()]);
    await store.write(value + 1);
  };
  await Promise.all(Array.from({ length: 20 }, (_, index) => add(index)));
  return store.read();
}

test('nothing comes between a read and the write that follows from it', async () => {
  expect(await addUp(slowStore().plain)).toBeLessThan(20);
  expect(await addUp(slowStore().guarded)).toBe(20);
});

test('work that waits for something else gives up its turn', async () => {
  const { guarded } = slowStore();
  const waiting = (async () => {
    while ((await guarded.read()) === 0) await pause(1);
    return guarded.read();
  })();
  await guarded.write(7);
  expect(await waiting).toBe(7);
});

test('a call that fails its check is not made', async () => {
  const { plain, guarded } = slowStore(() => {
    throw new Error('lapsed');
  });
  await expect(guarded.write(1)).rejects.toThrow('lapsed');
  expect(await plain.read()).toBe(0);
});
