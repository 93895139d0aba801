import { RefreshCcw, X } from 'lucide-react';
import { Link } from 'react-router';
import type { Agent, Finding, Page, Pair } from '../../api/types';
import { formatCount, plural } from '../../format/quantities';
import type { TimeRange } from '../../format/time-range';
import { paths } from '../../shell/paths';
import { Select } from '../../ui/controls';
import { Panel } from '../../ui/page';
import { useUrlState } from '../../ui/url-state';
import { Canvas } from './canvas';
import { agentId, agentsInRing, around, graphOf, withoutUsers } from './graph';
import { isCrowded } from './layout';
import './map.css';

const KEYS = { calls: 'Calls', errors: 'With errors', waiting: 'Waiting now', ring: 'Deadlock' };

interface AgentMapProps {
  agents: Page<Agent>;
  pairs: Page<Pair>;
  deadlocks: Finding[];
  range: TimeRange;
  /** The pairs answer the previous range, and are about to be replaced. */
  outdated: boolean;
}

export function AgentMap({ agents, pairs, deadlocks, range, outdated }: AgentMapProps) {
  const [search, update] = useUrlState();
  const names = agents.items.map(({ name }) => name).sort();
  const focus = names.find((name) => name === search.get('focus')) ?? '';
  const whole = graphOf(agents.items, pairs.items, deadlocks);
  const graph = focus ? around(whole, agentId(focus)) : whole;
  const crowded = isCrowded(graph);

  return (
    <Panel
      title="Agent map"
      aside={
        <span className="map-tools">
          {focus && (
            <button type="button" className="quiet-button" onClick={() => update({ focus: null })}>
              <X />
              Show all
            </button>
          )}
          <Select
            label="Agents on the map"
            value={focus}
            options={[
              { value: '', label: plural(names.length, 'agent') },
              ...names.map((name) => ({ value: name, label: name })),
            ]}
            onChange={(name) => update({ focus: name })}
          />
        </span>
      }
    >
      <Canvas
        key={JSON.stringify([focus, range, outdated])}
        graph={crowded ? withoutUsers(graph) : graph}
        crowded={crowded}
        focus={focus}
        range={range}
      />
      <footer className="map-footer">
        <ul className="map-keys" aria-label="Key">
          {Object.entries(KEYS).map(([look, label]) => (
            <li key={look} className="fact">
              <svg width={22} height={8} aria-hidden="true">
                <path className="map-edge" data-look={look} d="M0 4h22" strokeWidth={look === 'ring' ? 3 : 1.5} />
              </svg>
              {label}
            </li>
          ))}
        </ul>
        {crowded && (
          <span>
            Figures are folded. {focus ? `Open ${focus} for a table of them.` : 'Choose an agent to see its traffic.'}
          </span>
        )}
        {(agents.next || pairs.next) && (
          <span>
            Only the first {formatCount(agents.items.length)} agents and {formatCount(pairs.items.length)} pairs are
            drawn. Each agent's page lists its own.
          </span>
        )}
        {deadlocks.map((deadlock) => {
          const ring = agentsInRing(deadlock);
          return (
            <Link key={deadlock.id} className="map-ring fact" to={paths.finding(deadlock.id)}>
              <RefreshCcw />
              <span className="truncate">Deadlock: {[...ring, ring[0]].join(' → ')}</span>
            </Link>
          );
        })}
      </footer>
    </Panel>
  );
}
