import {
  Archive,
  BellOff,
  CircleAlert,
  CircleCheck,
  CircleHelp,
  CornerDownRight,
  type LucideIcon,
  Undo2,
} from 'lucide-react';
import type { Finding, FindingKind } from '../api/types';
import { NONE } from '../format/quantities';
import { Badge, type Tone } from '../ui/badges';
import { KIND_TITLES } from './kinds';
import './findings.css';

type Standing = Pick<Finding, 'status' | 'confidence' | 'muted'>;

const STATUS_ICONS: Record<Finding['status'], LucideIcon> = {
  open: CircleAlert,
  resolved: CircleCheck,
  withdrawn: Undo2,
};

/** Red is kept for what is certain, still going on and not muted. */
export function toneOfFinding({ status, confidence, muted }: Standing): Tone {
  if (status !== 'open' || muted) return 'neutral';
  return confidence === 'confirmed' ? 'bad' : 'warn';
}

export function FindingStatus({ finding }: { finding: Standing }) {
  return (
    <Badge tone={finding.status === 'resolved' ? 'good' : toneOfFinding(finding)} icon={STATUS_ICONS[finding.status]}>
      {finding.status}
    </Badge>
  );
}

/** A kind's name in a table, with a mark if the finding is a consequence, only suspected, muted or imported. */
export function KindName({ finding }: { finding: Finding & { imported?: boolean } }) {
  return (
    <span className="kind-name" data-tone={toneOfFinding(finding)}>
      {finding.causeId && <Mark icon={CornerDownRight} meaning="A consequence of another finding" />}
      <span className="truncate">{KIND_TITLES[finding.kind]}</span>
      {finding.confidence === 'suspected' && <Mark icon={CircleHelp} meaning="Suspected" />}
      {finding.muted && <Mark icon={BellOff} meaning="Muted" />}
      {finding.imported && <Mark icon={Archive} meaning="Imported" />}
    </span>
  );
}

function Mark({ icon: Icon, meaning }: { icon: LucideIcon; meaning: string }) {
  return (
    <span className="fact faint" role="img" aria-label={meaning} title={meaning}>
      <Icon />
    </span>
  );
}

/** The first of a conversation's kinds, and how many more it has. */
export function KindBadges({ kinds: [first, ...rest] }: { kinds: FindingKind[] }) {
  if (!first) return <span className="faint">{NONE}</span>;
  return (
    <span className="kind-badges">
      <Badge tone="bad">{KIND_TITLES[first]}</Badge>
      {rest.length > 0 && (
        <span className="faint" title={rest.map((kind) => KIND_TITLES[kind]).join(', ')}>
          +{rest.length}
        </span>
      )}
    </span>
  );
}
