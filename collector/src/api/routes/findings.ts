import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { act, ask, type Backend, found } from '../backend.js';
import { Page, pageQuery } from '../schemas/common.js';
import { Finding, FindingGroup, FindingQuery, Mute, MuteTarget } from '../schemas/findings.js';
import { schema } from './schema.js';

const params = Type.Object({ id: Type.String() });

export const findingRoutes: FastifyPluginAsyncTypebox<{ backend: Backend }> = async (app, { backend }) => {
  const getFinding = async (id: string): Promise<Finding> =>
    found(await ask(backend, 'getFinding', id), 'No finding has this id');

  app.get(
    '/findings',
    schema('Findings, the latest first, one row a fault', Page(FindingGroup), { querystring: FindingQuery }),
    ({ query }) => ask(backend, 'findFindings', query),
  );
  app.get('/findings/:id', schema('One finding', Finding, { params }), (request) => getFinding(request.params.id));
  app.post(
    '/findings/:id/break',
    schema("Break a deadlock by aborting its ring's youngest wait", Finding, { params }),
    async (request) => {
      const { id } = await getFinding(request.params.id);
      await act(backend, 'breakDeadlock', id);
      return getFinding(id);
    },
  );

  app.get(
    '/mutes',
    schema('The kinds that are muted for an agent', Page(Mute), { querystring: Type.Object(pageQuery) }),
    ({ query }) => ask(backend, 'findMutes', query),
  );
  app.post(
    '/mutes',
    schema('Mute a kind for an agent', MuteTarget, { body: MuteTarget }),
    ({ body: { kind, agent } }) => act(backend, 'setMuted', { kind, agent }, true),
  );
  app.delete('/mutes', schema('End a mute', MuteTarget, { querystring: MuteTarget }), ({ query: { kind, agent } }) =>
    act(backend, 'setMuted', { kind, agent }, false),
  );
};
