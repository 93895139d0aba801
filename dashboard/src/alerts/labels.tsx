import { CircleAlert, Info, type LucideIcon, Siren, TriangleAlert } from 'lucide-react';
import type { Alert, Severity } from '../api/types';
import { paths } from '../shell/paths';
import { Badge, type Tone } from '../ui/badges';

const LOOKS: Record<Severity, [Tone, LucideIcon]> = {
  critical: ['bad', Siren],
  error: ['bad', CircleAlert],
  warning: ['warn', TriangleAlert],
  info: ['busy', Info],
};

/** The gravest first. */
export const SEVERITIES = Object.keys(LOOKS) as Severity[];

export const toneOfSeverity = (severity: Severity) => LOOKS[severity][0];

export function SeverityBadge({ severity, quiet }: { severity: Severity; quiet?: boolean }) {
  const [tone, icon] = LOOKS[severity];
  return (
    <Badge tone={quiet ? 'neutral' : tone} icon={icon}>
      {severity}
    </Badge>
  );
}

/** Where its page's link leads. */
export function pathOfAlert({ conversationId, findingId, agent, rule }: Alert): string {
  if (conversationId) return paths.conversation(conversationId);
  if (findingId) return paths.finding(findingId);
  return agent === null ? paths.alerts({ view: 'rules', rule }) : paths.agent(agent);
}
