/** Runs a scenario's Express routes on requests that a Python agent has received. */
import express from 'express';

export function createRoutes() {
  const app = express.Router();

  /** Gives the reply for the agent to send, or else says how it should go on to its own routes. */
  const judge = ({ body, ...head }) =>
    new Promise((resolve, reject) => {
      const reply = { status: 200, headers: {} };
      const end = (text = '') => resolve({ ...reply, body: text });
      const response = {
        end,
        status: (status) => Object.assign(reply, { status }) && response,
        set: (name, value) => Object.assign(reply.headers, { [name]: value }) && response,
        type: (type) => response.set('content-type', type === 'json' ? 'application/json' : type),
        send: (text) => response.type(reply.headers['content-type'] ?? 'text/html').end(text),
        sendStatus: (status) => response.status(status).end(),
        redirect: (status, location) => response.set('location', location).sendStatus(status),
      };
      const request = { ...head, body: body && JSON.parse(body) };
      app(request, response, (error) => (error ? reject(error) : resolve({ neverEnds: response.end !== end })));
    });

  // Bodies are parsed already.
  return { app, express: { json: () => (_request, _response, next) => next() }, judge };
}
