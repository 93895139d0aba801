import { Braces, Download, FileArchive, FileText, type LucideIcon, Workflow } from 'lucide-react';
import { useState } from 'react';
import { apiUrl } from '../api/client';
import type { Conversation, ExportFormat } from '../api/types';
import { Dialog } from '../ui/dialog';
import { Checkbox } from '../ui/form';
import './sharing.css';

const FORMATS: Record<ExportFormat, { Icon: LucideIcon; label: string; hint: string }> = {
  a2ascope: {
    Icon: FileArchive,
    label: 'a2ascope file',
    hint: 'With its findings and cards. Imported elsewhere, it shows the same.',
  },
  markdown: { Icon: FileText, label: 'Markdown', hint: 'Findings, diagram and transcript, to paste into an issue.' },
  mermaid: { Icon: Workflow, label: 'Mermaid', hint: 'The sequence diagram.' },
  otlp: { Icon: Braces, label: 'OTLP JSON', hint: 'Its spans, for any OpenTelemetry back end.' },
};

export default function ExportDialog({ conversation, onClose }: { conversation: Conversation; onClose(): void }) {
  const [isHidden, setHidden] = useState(false);
  const path = `conversations/${conversation.id}/export`;
  return (
    <Dialog title="Export this conversation" onClose={onClose}>
      <div className="form-field">
        <Checkbox isSelected={isHidden} onChange={setHidden}>
          Leave out what was said
        </Checkbox>
        <span className="form-hint">Names, ids, states, times and cards remain.</span>
      </div>
      <ul className="formats">
        {Object.entries(FORMATS).map(([format, { Icon, label, hint }]) => (
          <li key={format}>
            <a className="format" download href={apiUrl(path, { format, content: isHidden ? false : null }).href}>
              <Icon className="format-icon" />
              <span className="format-words">
                <span className="format-label">{label}</span>
                <span className="share-note">{hint}</span>
              </span>
              <Download className="faint" />
            </a>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
