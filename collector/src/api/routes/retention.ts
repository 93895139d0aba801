import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { act, ask, type Backend, found } from '../backend.js';
import { Deletion, Keeping, Retention } from '../schemas/retention.js';
import { schema } from './schema.js';

const params = Type.Object({ id: Type.String() });

export const retentionRoutes: FastifyPluginAsyncTypebox<{ backend: Backend }> = async (app, { backend }) => {
  app.get('/retention', schema('How long data is kept, and how much there is', Retention, {}), () =>
    ask(backend, 'getRetention'),
  );
  app.get(
    '/conversations/:id/retention',
    schema('Whether a conversation is pinned, has expired or was deleted', Keeping, { params }),
    async (request) => found(await ask(backend, 'getKeeping', request.params.id), 'No conversation has this trace id'),
  );
  app.put('/conversations/:id/pin', schema('Keep a conversation from expiring', Keeping, { params }), (request) =>
    act(backend, 'setPinned', request.params.id, true),
  );
  app.delete('/conversations/:id/pin', schema('Let a conversation expire again', Keeping, { params }), (request) =>
    act(backend, 'setPinned', request.params.id, false),
  );
  app.delete(
    '/conversations/:id',
    schema('Delete a conversation, and erase its text from the files', Deletion, { params }),
    async (request) => {
      const deletion = await act(backend, 'deleteConversation', request.params.id);
      await ask(backend, 'forgetLoaded');
      return deletion;
    },
  );
};
