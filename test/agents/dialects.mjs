// The objects that each version of the official SDK takes and gives.
import { randomUUID } from 'node:crypto';

const STATES = ['unknown', 'submitted', 'working', 'completed', 'failed', 'canceled', 'input-required'];

const commonCard = (name) => ({
  name,
  description: 'Does what the message says',
  version: '2.1.0',
  capabilities: { streaming: true, pushNotifications: true, extensions: [] },
  defaultInputModes: ['text/plain'],
  defaultOutputModes: ['text/plain'],
  skills: [],
});

export const v1 = {
  part: (text) => ({ content: { $case: 'text', value: text }, filename: '', mediaType: '' }),
  textOf: (parts) => parts.map((part) => part.content.value).join(''),
  state: (name) => STATES.indexOf(name),
  message: (role, text, ids) => ({
    messageId: randomUUID(),
    role: role === 'user' ? 1 : 2,
    parts: [v1.part(text)],
    contextId: '',
    taskId: '',
    extensions: [],
    referenceTaskIds: [],
    ...ids,
  }),
  event: (kind, data) => ({ kind, data }),
  doNotWait: { returnImmediately: true },
  pushTo: (url, token) => ({ taskPushNotificationConfig: { url, token } }),
  card: (name, endpoints) => ({
    ...commonCard(name),
    supportedInterfaces: endpoints.map(([protocolBinding, url]) => ({ url, protocolBinding, protocolVersion: '1.0' })),
  }),
};

const OLD_KINDS = { statusUpdate: 'status-update', artifactUpdate: 'artifact-update' };

export const v03 = {
  part: (text) => ({ kind: 'text', text }),
  textOf: (parts) => parts.map((part) => part.text).join(''),
  state: (name) => name,
  message: (role, text, ids) => ({ kind: 'message', messageId: randomUUID(), role, parts: [v03.part(text)], ...ids }),
  event: (kind, data) => ({
    kind: OLD_KINDS[kind] ?? kind,
    ...data,
    ...(kind === 'statusUpdate' && { final: data.status.state !== 'working' }),
  }),
  doNotWait: { blocking: false },
  pushTo: (url, token) => ({ pushNotificationConfig: { url, token } }),
  card: (name, endpoints) => ({
    ...commonCard(name),
    protocolVersion: '0.3.0',
    preferredTransport: endpoints[0][0],
    url: endpoints[0][1],
    additionalInterfaces: endpoints.map(([transport, url]) => ({ url, transport })),
  }),
};
