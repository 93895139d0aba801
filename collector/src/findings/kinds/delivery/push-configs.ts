/** The webhook that a request asks for, in any dialect and binding. */

import { field, listField, objectField, parseJson, stringField } from '#sdk/wire/json';
import { isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../../model/calls.js';

export interface Webhook {
  /** The call that registered it. */
  call: Call;
  url: URL;
  /** False also when content is off, which hides whether there was one. */
  hasToken: boolean;
  /** The authentication schemes that it asks for. */
  schemes: string[];
}

const HOLDERS = ['configuration', 'config', 'taskPushNotificationConfig', 'pushNotificationConfig', 'pushNotification'];

export function webhookOf(call: Call): Webhook | undefined {
  const isInline = isSend(call.method);
  if (!isInline && call.method !== 'CreateTaskPushNotificationConfig') return undefined;
  const text = callAttribute(call, Attr.requestBody) ?? '';
  if (isInline && !(text.includes('otification') && /ush_?[Nn]otification/.test(text))) return undefined;

  const body = parseJson(text);
  let config = objectField(body, 'params') ?? body;
  // Each dialect nests it under some of these, in this order.
  for (const name of HOLDERS) config = objectField(config, name) ?? config;
  const url = stringField(config, 'url') ?? '';
  if (!URL.canParse(url)) return undefined;
  const authentication = objectField(config, 'authentication');
  const schemes = [field(authentication, 'scheme'), ...listField(authentication, 'schemes')];
  return {
    call,
    url: new URL(url),
    hasToken: stringField(config, 'token') !== undefined,
    schemes: schemes.filter((scheme): scheme is string => typeof scheme === 'string' && /^[\w-]{1,32}$/.test(scheme)),
  };
}

/** Without its query, which may hold a secret. */
export function addressOf(url: URL): string {
  return `${url.origin}${url.pathname}`.slice(0, 200);
}

export function isLoopback(host: string): boolean {
  return /^(localhost|.*\.localhost|(::ffff:)?127(\.\d{1,3}){3}|0\.0\.0\.0|\[?::1?\]?)$/i.test(host.slice(0, 255));
}
