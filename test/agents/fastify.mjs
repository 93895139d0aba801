// An agent written straight on Fastify.
import { PassThrough } from 'node:stream';
import Fastify from 'fastify';
import { answer, cardFor } from './by-hand.mjs';
import { release } from './script.mjs';

const app = Fastify();
app.get('/.well-known/agent-card.json', (request) => cardFor(`http://${request.host}`));
app.post('/release/:name', async (request) => release(request.params.name) ?? 'released');
app.post('/rpc', ({ body }, reply) => {
  if (body.method !== 'message/stream') return answer(body);
  const stream = new PassThrough();
  answer(body, (event) => stream.write(`data: ${JSON.stringify(event)}\n\n`)).then(
    () => stream.end(),
    (error) => stream.destroy(error),
  );
  return reply.type('text/event-stream').send(stream);
});
console.log(`listening at ${await app.listen({ host: '127.0.0.1', port: 0 })} as process ${process.pid}`);
