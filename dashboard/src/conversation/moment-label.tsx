import {
  ChevronRight,
  CircleX,
  Hourglass,
  IdCard,
  Lightbulb,
  ListChecks,
  Radio,
  RefreshCw,
  Unplug,
} from 'lucide-react';
import { Fragment } from 'react';
import type { Moment } from '../../../collector/src/story/moments';
import { INFERRED, LOST, replyError } from '../../../collector/src/story/wording';
import { isCardFetch } from '../api/protocol';
import type { TaskState } from '../api/types';
import { EvidenceMark } from '../findings/evidence-links';
import { Badge, StateBadge } from '../ui/badges';
import { Elapsed } from '../ui/clock';
import { callIdsOf } from './evidence';
import { notesOf } from './notes';
import type { ViewProps } from './view';

function States({ states }: { states: TaskState[] }) {
  return states.map((state, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: a state can recur, and the list only grows
    <Fragment key={index}>
      {index > 0 && <ChevronRight className="faint" aria-label="then" />}
      <StateBadge state={state} />
    </Fragment>
  ));
}

/** How a call ended, or that it has not. */
export function Outcome({ moment }: { moment: Moment }) {
  const error = replyError(moment);
  const lost = moment.call?.lost && (
    <Badge tone="bad" icon={Unplug} title={LOST}>
      lost
    </Badge>
  );
  if (error) {
    return (
      <>
        {lost}
        <Badge tone="bad" icon={CircleX}>
          {error.type}
        </Badge>
      </>
    );
  }
  if (moment.kind !== 'unfinished') return <States states={moment.states} />;
  if (lost) return lost;
  if (!(moment.call ?? moment.root)?.open) return <Badge>no reply seen</Badge>;
  return (
    <Badge tone="busy" icon={Hourglass}>
      open for <Elapsed since={moment.at} />
    </Badge>
  );
}

/** What is unusual about a request. */
export function RequestMarks({ moment: { call, kind } }: { moment: Moment }) {
  if (kind !== 'request') return null;
  return (
    <>
      {call?.retryOf && (
        <Badge tone="warn" title="The same message was sent before.">
          retry
        </Badge>
      )}
      {call?.planStep && (
        <Badge icon={ListChecks} title="The step of the plan that this call carries out.">
          {call.planStep}
        </Badge>
      )}
      {call?.inferred && <Badge title={INFERRED}>inferred</Badge>}
    </>
  );
}

/** Flags the start of a call that is evidence of a finding. */
export function EvidenceFlag({ moment, evidence }: { moment: Moment } & Pick<ViewProps, 'evidence'>) {
  if (moment.kind !== 'request' && moment.kind !== 'routine') return null;
  const number = callIdsOf(moment)
    .map((id) => evidence.get(id))
    .find(Boolean);
  return number && <EvidenceMark number={number} title="Evidence of the diagnosis above" />;
}

export function NoteMark({ moment }: { moment: Moment }) {
  const notes = notesOf(moment);
  if (notes.length === 0) return null;
  return (
    <Badge tone="warn" icon={Lightbulb} title={notes.map(({ summary }) => summary).join('\n')}>
      note
    </Badge>
  );
}

export function RoutineIcon({ moment: { call } }: { moment: Moment }) {
  if (call && isCardFetch(call.method)) return <IdCard />;
  return call?.method === 'PushNotification' ? <Radio /> : <RefreshCw />;
}
