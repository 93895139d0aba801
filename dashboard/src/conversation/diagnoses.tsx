import type { Finding } from '../api/types';
import { causesOf } from '../findings/causes';
import { Diagnosis } from '../findings/diagnosis';
import { EvidenceLinks } from '../findings/evidence-links';
import { useFirst } from '../ui/use-first';
import './summary.css';

const CAUSES_SHOWN = 2;

export function Diagnoses({ findings, numbers }: { findings: Finding[]; numbers: ReadonlyMap<string, number> }) {
  const [shown, more] = useFirst(causesOf(findings), CAUSES_SHOWN);
  if (findings.length === 0) return null;
  const place = (callId: string) => numbers.get(callId) ?? numbers.size + 1;
  return (
    <section className="diagnoses" aria-label="Diagnosis">
      {shown.map((cause) => (
        <Diagnosis
          key={cause.finding.id}
          {...cause}
          evidence={({ evidence }) => (
            <EvidenceLinks
              evidence={evidence.toSorted((a, b) => place(a.callId) - place(b.callId))}
              numbers={numbers}
            />
          )}
        />
      ))}
      {more}
    </section>
  );
}
