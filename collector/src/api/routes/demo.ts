import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { found } from '../backend.js';
import { Page, Problem } from '../schemas/common.js';
import { schema } from './schema.js';

export interface DemoFault {
  id: string;
  title: string;
  description: string;
  trigger(): Promise<void>;
}

const Fault = Type.Object({ id: Type.String(), title: Type.String(), description: Type.String() });

/** `faults` is filled once the demo's fleet is up. */
export const demoRoutes: FastifyPluginAsyncTypebox<{ faults: DemoFault[] }> = async (app, { faults }) => {
  const describe = ({ id, title, description }: DemoFault) => ({ id, title, description });
  app.get(
    '/demo/faults',
    schema('The faults that a visitor can set off; none outside the demo', Page(Fault), {}),
    async () => ({
      items: faults.map(describe),
      next: null,
    }),
  );

  const setOff = {
    summary: 'Set off a fault in the demo',
    params: Type.Object({ id: Type.String() }),
    response: { 202: Fault, '4xx': Problem },
  };
  app.post('/demo/faults/:id', { schema: setOff }, async ({ params }, reply) => {
    const fault = found(faults.find(({ id }) => id === params.id) ?? null, 'The demo has no such fault');
    await fault.trigger();
    return reply.code(202).send(describe(fault));
  });
};
