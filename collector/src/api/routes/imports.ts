import type { FastifyInstance } from 'fastify';
import { type Backend, HttpError } from '../backend.js';
import { ImportReport } from '../schemas/sharing.js';
import { schema } from './schema.js';

/** Apart from OTLP's routes, since a file brings findings and cards that no agent may send. */
export async function importRoutes(app: FastifyInstance, { backend }: { backend: Backend }): Promise<void> {
  // The body is read as it comes, whatever it is labelled.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_, __, done) => done(null));

  const description =
    'The body is a file, gzipped or not: an export, OTLP JSON or JSON lines, OTLP protobuf, a Jaeger download or a HAR. ' +
    'The reply comes once it can be searched. It is a 400 when nothing in the file could be read.';
  app.post('/imports', schema('Import a file as history', ImportReport, { description }), async ({ raw }) => {
    const file = raw[Symbol.asyncIterator]();
    try {
      const imported = await backend.import(file);
      if ('refused' in imported) throw new HttpError(400, imported.refused);
      return imported.report;
    } finally {
      // A sender that is cut off while it is still sending never sees the reply.
      while (!(await file.next()).done);
    }
  });
}
