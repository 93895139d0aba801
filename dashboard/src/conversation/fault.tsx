import type { Call } from '../api/types';
import { Code, Disclosure, Prose } from '../ui/content';
import './fault.css';

const LAYERS = { connection: 'The connection failed', http: 'HTTP error', rpc: 'A2A error' };

export function CallErrorBox({ error }: { error: NonNullable<Call['error']> }) {
  return (
    <div className="fault">
      <p className="fault-title">
        {LAYERS[error.layer]}: <bdi>{error.type}</bdi>
      </p>
      {error.message && <Prose text={error.message} />}
    </div>
  );
}

export function ExceptionBox({ exception }: { exception: NonNullable<Call['exception']> }) {
  return (
    <div className="fault">
      <p className="fault-title">
        The executor threw <bdi>{exception.type}</bdi>
      </p>
      <Prose text={exception.message} />
      {exception.stack && (
        <Disclosure summary="Stack">
          <Code text={exception.stack} />
        </Disclosure>
      )}
    </div>
  );
}
