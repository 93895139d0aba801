import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { act, ask, type Backend, found, HttpError } from '../backend.js';
import { Agent } from '../schemas/agents.js';
import {
  Alert,
  AlertQuery,
  Channel,
  Delivery,
  NewSilence,
  Preview,
  PreviewRequest,
  Rule,
  Silence,
} from '../schemas/alerts.js';
import { Page, pageQuery } from '../schemas/common.js';
import { RuleSpec } from '../schemas/rules.js';
import { schema } from './schema.js';

const paged = { querystring: Type.Object(pageQuery) };
const named = { params: Type.Object({ name: Type.String() }) };

export const alertRoutes: FastifyPluginAsyncTypebox<{ backend: Backend }> = async (app, { backend }) => {
  app.get(
    '/alerts',
    schema('Alerts, the latest to begin first', Page(Alert), { querystring: AlertQuery }),
    ({ query }) => ask(backend, 'findAlerts', query),
  );

  app.get('/rules', schema('The rules in force, by name', Page(Rule), paged), ({ query }) =>
    ask(backend, 'findRules', query),
  );
  app.put('/rules/:name', schema('Add or replace a rule', Rule, { ...named, body: RuleSpec }), ({ params, body }) => {
    if (params.name !== body.name) throw new HttpError(400, 'name must be the same as in the path');
    return act(backend, 'saveRule', body);
  });
  app.delete('/rules/:name', schema('Delete a rule. A default of that name comes back', Rule, named), ({ params }) =>
    act(backend, 'deleteRule', params.name),
  );
  app.post('/rules/preview', schema('When a rule would have fired', Preview, { body: PreviewRequest }), ({ body }) =>
    ask(backend, 'previewRule', body),
  );

  app.get('/silences', schema('Silences, until a week after they end', Page(Silence), paged), ({ query }) =>
    ask(backend, 'findSilences', query),
  );
  app.post('/silences', schema('Add a silence', Silence, { body: NewSilence }), ({ body }) =>
    act(backend, 'addSilence', body),
  );
  app.delete(
    '/silences/:id',
    schema('End a silence now', Silence, { params: Type.Object({ id: Type.String() }) }),
    ({ params }) => act(backend, 'expireSilence', params.id),
  );

  app.get('/channels', schema('Channels and how they fare, without their secrets', Page(Channel), paged), ({ query }) =>
    ask(backend, 'findChannels', query),
  );
  app.post('/channels/:name/test', schema('Send a test, once', Delivery, named), ({ params }) =>
    act(backend, 'testChannel', params.name),
  );
  app.get(
    '/deliveries',
    schema('The messages to channels, the latest first', Page(Delivery), {
      querystring: Type.Object({ channel: Type.Optional(Type.String()), ...pageQuery }),
    }),
    ({ query }) => ask(backend, 'findDeliveries', query),
  );

  app.post(
    '/agents/:name/forget',
    schema('Forget a retired agent, until it is seen again. Its conversations stay', Agent, named),
    async ({ params }) => {
      const agent = found(await ask(backend, 'getAgent', params.name, {}), 'No agent has this name');
      if (agent.instances.some(({ state }) => state === 'running'))
        throw new HttpError(409, 'This agent is still running');
      await act(backend, 'forgetAgent', agent.name);
      return agent;
    },
  );
};
