import type { Attr, EventName } from '../../wire/telemetry.js';

export type ResourceAttributes = Record<string, string | number>;

export interface InstanceState {
  resource: ResourceAttributes;
  sequence: number;
  startedAt: number;
  served: string[];
  hosted: string[];
  open: string[];
  dropped: number;
  /** All that happened before this time has been acknowledged or dropped. */
  reportedUntil: number;
  abortable: boolean;
}

export interface Ending {
  exit: 'goodbye' | 'crash';
  detail: string;
}

export interface TelemetryNames {
  Attr: typeof Attr;
  EventName: typeof EventName;
}

/** 130 and 143 are how shells and launchers such as tsx pass on SIGINT and SIGTERM. */
const GOODBYE_CODES = [0, 130, 143];

export function endingOf(code: number | null, signal: string | null): Ending {
  if (signal) return { exit: signal === 'SIGTERM' || signal === 'SIGINT' ? 'goodbye' : 'crash', detail: signal };
  return { exit: GOODBYE_CODES.includes(code ?? 0) ? 'goodbye' : 'crash', detail: `exit code ${code ?? 0}` };
}

/** One heartbeat as an OTLP/JSON logs request. It runs in the delivery thread, so it may use only its arguments. */
export function heartbeatRequest(names: TelemetryNames, state: InstanceState, ending?: Ending): string {
  const anyValue = (value: unknown): object => {
    if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
    if (typeof value === 'boolean') return { boolValue: value };
    return typeof value === 'number' ? { intValue: value } : { stringValue: value };
  };
  const keyValues = (attributes: object) =>
    Object.entries(attributes)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => ({ key, value: anyValue(value) }));

  const record = {
    timeUnixNano: `${Date.now()}000000`,
    eventName: names.EventName.heartbeat,
    attributes: keyValues({
      [names.Attr.sequence]: state.sequence,
      [names.Attr.startedAt]: state.startedAt,
      [names.Attr.served]: state.served,
      [names.Attr.hosted]: state.hosted,
      [names.Attr.open]: state.open,
      [names.Attr.dropped]: state.dropped,
      [names.Attr.reportedUntil]: state.reportedUntil,
      [names.Attr.abortable]: state.abortable || undefined,
      [names.Attr.exit]: ending?.exit,
      [names.Attr.exitDetail]: ending?.detail,
    }),
  };
  const scopeLogs = [{ scope: { name: 'a2ascope' }, logRecords: [record] }];
  return JSON.stringify({ resourceLogs: [{ resource: { attributes: keyValues(state.resource) }, scopeLogs }] });
}
