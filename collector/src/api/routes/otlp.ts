import { finished } from 'node:stream/promises';
import type { FastifyError, FastifyInstance, FastifyRequest } from 'fastify';
import { CONTENT_TYPES, type Encoding, SIGNALS } from '../../otlp/protocol.js';
import { encodeAccepted, encodeFailure } from '../../otlp/reply.js';
import { HttpError, RETRY_AFTER_SECONDS } from '../backend.js';
import type { Intake } from '../intake/intake.js';

export async function otlpRoutes(app: FastifyInstance, { intake }: { intake: Intake }): Promise<void> {
  // The intake reads the body, if there is room for it.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_, __, done) => done(null));

  app.setErrorHandler(async (error: FastifyError, request, reply) => {
    // An exporter drops its batch on a 500, so every fault of ours asks for a retry.
    const status = error.statusCode && error.statusCode < 500 ? error.statusCode : 503;
    const isRetried = status === 429 || status === 503;
    const message = `${isRetried ? 'Nothing was stored: ' : ''}${error.message}`;
    if (isRetried && !reply.hasHeader('retry-after')) reply.header('retry-after', RETRY_AFTER_SECONDS);
    if (status === 413) reply.header('connection', 'close');
    // A connection that closes under a sender that is still sending loses the reply.
    else if (request.raw.readableFlowing && !reply.raw.shouldKeepAlive) await finished(request.raw).catch(() => {});
    const encoding = encodingOf(request) ?? 'json';
    return reply
      .code(status)
      .type(CONTENT_TYPES[encoding])
      .send(encodeFailure(encoding, status, message));
  });

  for (const signal of SIGNALS) {
    app.post(`/v1/${signal}`, { schema: describe(signal) }, async (request, reply) => {
      const encoding = encodingOf(request);
      if (!encoding) throw new HttpError(415, `Content-Type must be ${Object.values(CONTENT_TYPES).join(' or ')}`);
      const compression = request.headers['content-encoding']?.trim().toLowerCase() || 'identity';
      if (compression !== 'gzip' && compression !== 'identity')
        throw new HttpError(415, 'Content-Encoding must be gzip, or absent');

      const result = await intake.take(request.raw, { signal, encoding, gzipped: compression === 'gzip' });
      if (result.outcome !== 'stored') throw new HttpError(result.outcome === 'invalid' ? 400 : 413, result.message);
      return reply.type(CONTENT_TYPES[encoding]).send(encodeAccepted(signal, encoding, result.refusals));
    });

    app.route({
      method: ['GET', 'PUT', 'PATCH', 'DELETE'],
      url: `/v1/${signal}`,
      schema: { hide: true },
      handler: async (_, reply) => {
        reply.header('allow', 'POST');
        throw new HttpError(405, 'OTLP is sent with POST');
      },
    });
  }
}

function encodingOf(request: FastifyRequest): Encoding | undefined {
  const type = request.headers['content-type']?.split(';')[0]?.trim().toLowerCase();
  if (type === CONTENT_TYPES.json) return 'json';
  return type === CONTENT_TYPES.protobuf || type === 'application/protobuf' ? 'protobuf' : undefined;
}

function describe(signal: string): object {
  const reply = (description: string): object => ({ description, type: 'object', additionalProperties: true });
  return {
    summary: `Store OTLP ${signal}`,
    description: 'An OTLP/HTTP export request as JSON or protobuf, plain or gzipped. The reply has the same encoding.',
    produces: Object.values(CONTENT_TYPES),
    response: {
      200: reply('Committed. `partialSuccess` counts the items that were refused, and says why'),
      400: reply('The body cannot be decoded'),
      413: reply('The body is too large, before or after decompression'),
      415: reply('The content type or encoding is not supported'),
      429: reply('This sender is over its share, and nothing was stored; retry after `Retry-After`'),
      503: reply('Nothing was stored; retry after `Retry-After`'),
    },
  };
}
