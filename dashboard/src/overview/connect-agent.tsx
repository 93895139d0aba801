import { Link } from 'react-router';
import { useStatus } from '../api/queries';
import { useSession } from '../api/session';
import { plural } from '../format/quantities';
import { Command } from '../ui/command';
import { Loaded } from '../ui/notice';
import './connect-agent.css';

/** What every list shows until there is data: the command that makes some. */
export function ConnectAgent() {
  const endpoint = document.baseURI.replace(/\/$/, '');
  const needsToken = useSession().data?.tokenRequired;
  return (
    <Loaded query={useStatus()}>
      {({ command, spans }) => (
        <div className="connect">
          <img src="icon.svg" alt="" width={40} height={40} />
          <h2 className="connect-title">Connect your first agent</h2>
          <p>
            Start your Node agent like this, with its own command after the <code>--</code>. Its code needs no change.
          </p>
          <Command text={`${command} run --endpoint ${endpoint} --name my-agent -- node agent.js`} />
          {needsToken && (
            <p>
              Set <code>A2ASCOPE_TOKEN</code> to the collector's ingest token first.
            </p>
          )}
          <p>Then send the agent a message. Its conversation appears here by itself.</p>
          <div className="connect-others">
            <section>
              <h3 className="connect-subtitle">No agent at hand?</h3>
              <p>
                Restart this collector with <code>demo</code> in place of <code>serve</code>, to watch a small fleet of
                real agents talk.
              </p>
            </section>
            <section>
              <h3 className="connect-subtitle">Already on OpenTelemetry?</h3>
              <p>
                Send OTLP/HTTP to <code>{endpoint}</code>.{' '}
                {spans > 0 && (
                  <Link className="link" to="/traces">
                    See the {plural(spans, 'span')} received so far.
                  </Link>
                )}
              </p>
            </section>
          </div>
        </div>
      )}
    </Loaded>
  );
}
