import { expect, it } from 'vitest';
import { readCard } from './read-card';

it('reads what it can of a card whose fields have the wrong shapes', () => {
  const card = {
    description: { text: 'no' },
    capabilities: { streaming: true, pushNotifications: 'yes' },
    skills: [null, { id: 'plan', tags: ['a', 3, 'a'], examples: 'one' }],
  };
  expect(readCard(card)).toEqual({
    description: null,
    capabilities: ['streaming'],
    skills: [
      { name: 'Unnamed skill', description: '', tags: [], examples: [] },
      { name: 'plan', description: '', tags: ['a'], examples: [] },
    ],
  });
});
