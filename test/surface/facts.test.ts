import { type TProperties, Type } from 'typebox';
import { expect, test } from 'vitest';
import { findBreaks, inputFacts, outputFacts, positionalFacts } from './facts.js';

const id = Type.String();
const note = Type.Optional(Type.String());
const state = Type.Enum(['open', 'closed']);
const withList = (fields: TProperties) => Type.Object({ items: Type.Array(Type.Object(fields)) });

test.each([
  ['nothing changes', { id, note, state }, false, false],
  ['an optional field is added', { id, note, state, more: note }, false, false],
  ['a value is added', { id, note, state: Type.Enum(['open', 'closed', 'lost']) }, false, false],
  [
    'an optional object with a required field is added',
    { id, note, state, more: Type.Optional(withList({ id })) },
    false,
    false,
  ],
  ['a required field is added', { id, note, state, more: id }, true, false],
  ['a field becomes required', { id, note: id, state }, true, false],
  ['a field becomes optional', { id: note, note, state }, false, true],
  ['a field may now be null', { id: Type.Union([id, Type.Null()]), note, state }, false, true],
  ['a field may now be a number too', { id: Type.Union([id, Type.Number()]), note, state }, false, true],
  ['a field is removed', { id, state }, true, true],
  ['a field changes its type', { id: Type.Number(), note, state }, true, true],
  ['a value is removed', { id, note, state: Type.Enum(['open']) }, true, true],
])('when %s', (_, fields, breaksSenders, breaksReaders) => {
  const breaks = (facts: typeof inputFacts) =>
    findBreaks(facts('body', withList({ id, note, state })), facts('body', withList(fields))).length > 0;
  expect([breaks(inputFacts), breaks(outputFacts)]).toEqual([breaksSenders, breaksReaders]);
});

test('a function may gain an optional argument, and no required one', () => {
  const taking = (...required: boolean[]) =>
    positionalFacts(
      'start',
      required.map((isRequired) => ({ type: 'string', isRequired })),
    );
  expect(findBreaks(taking(true), taking(true, false))).toEqual([]);
  expect(findBreaks(taking(true), taking(true, true))).toEqual(['Imposed: start ! requires argument 2']);
  expect(findBreaks(taking(true, false), taking(true))).toEqual(['Lost: start : argument 2 is string']);
});
