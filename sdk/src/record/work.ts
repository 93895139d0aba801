import { decodeThrown } from '../wire/errors.js';
import { Attr } from '../wire/telemetry.js';
import { hostIsTracing, hostSuppressesTracing } from './host.js';
import { Recording } from './recording.js';
import { finish, isRecording, track } from './reporter.js';
import { isServingCall, placeChild, type Scope } from './scope.js';
import { traceHeaders } from './trace-context.js';

const OTLP_PATH = /\/v1\/(traces|metrics|logs)$/;

/** An ordinary request made while serving a call. Only its target and outcome are recorded. */
export class Work {
  readonly #recording: Recording;

  /** Undefined for a request that is not work. The host's exporters fire in the context of whoever ended a span. */
  static begin(scope: Scope, method: string, url: string): Work | undefined {
    const isWork = isRecording() && isServingCall(scope) && !hostSuppressesTracing() && !OTLP_PATH.test(url);
    return isWork && URL.canParse(url) ? new Work(scope, method, new URL(url)) : undefined;
  }

  private constructor(scope: Scope, method: string, url: URL) {
    const port = url.port || (url.protocol === 'https:' ? 443 : 80);
    this.#recording = new Recording('work', 'client', `${method} ${url.hostname}:${port}`, placeChild(scope));
    this.#recording.describeTarget(url.origin);
    this.#recording.set({ [Attr.httpMethod]: method });
    track(this.#recording);
  }

  /** Keeps a service that goes on to call agents in this trace. A host that traces propagates for itself. */
  get traceHeaders(): Record<string, string> {
    return hostIsTracing() ? {} : traceHeaders(this.#recording);
  }

  responded(status: number): void {
    this.#recording.set({ [Attr.httpStatus]: status, [Attr.errorType]: status >= 400 ? String(status) : undefined });
  }

  end(thrown?: unknown): void {
    if (this.#recording.ended) return;
    if (thrown && this.#recording.attributes[Attr.errorType] === undefined) {
      this.#recording.set({ [Attr.errorType]: decodeThrown(thrown, 'connection').type });
    }
    finish(this.#recording);
  }
}
