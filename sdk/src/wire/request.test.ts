import { expect, it } from 'vitest';
import { bodyText, wireRecordings } from '../../../test/support/recordings.js';
import { parseJson } from './payload.js';
import { replyConfirmsA2A } from './reply.js';
import { recognizeRequest } from './request.js';

it('an ambiguous request is confirmed by the reply in every recording of a real operation', () => {
  const confirmed = wireRecordings()
    .flatMap(({ exchanges }) => exchanges)
    .flatMap(({ request, response }) => {
      const recognition = recognizeRequest(request, parseJson(bodyText(request.body)));
      if (recognition.verdict !== 'ambiguous' || recognition.request.method === 'Unknown') return [];
      return replyConfirmsA2A(recognition.request.method, {}, response?.body);
    });
  expect(new Set(confirmed)).toEqual(new Set([true]));
});
