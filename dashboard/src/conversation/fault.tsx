import type { Call } from '../api/types';
import { Code, Disclosure } from '../ui/content';
import { MessageText } from './message-text';
import './fault.css';

const LAYERS = { connection: 'The connection failed', http: 'HTTP error', rpc: 'A2A error' };

export function CallErrorBox({ error }: { error: NonNullable<Call['error']> }) {
  return (
    <div className="fault">
      <p className="fault-title">
        {LAYERS[error.layer]}: <bdi>{error.type}</bdi>
      </p>
      {error.message && <MessageText plain text={error.message} />}
    </div>
  );
}

export function ExceptionBox({ exception, open }: { exception: NonNullable<Call['exception']>; open?: boolean }) {
  return (
    <div className="fault">
      <p className="fault-title">
        The executor threw <bdi>{exception.type}</bdi>
      </p>
      <MessageText plain text={exception.message} />
      {exception.stack && (
        <Disclosure summary="Stack" open={open}>
          <Code text={exception.stack} />
        </Disclosure>
      )}
    </div>
  );
}
