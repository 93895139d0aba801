import { EyeOff, File, Scissors } from 'lucide-react';
import type { Part } from '../api/types';
import { formatBytes } from '../format/quantities';
import { DataTree } from './data-tree';
import { Highlighted } from './highlight';
import { MessageText } from './message-text';
import './parts.css';

export function Parts({ parts }: { parts: Part[] }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: a part has no id, and keeps its place in its message
  return parts.map((part, index) => <OnePart key={index} part={part} />);
}

function OnePart({ part }: { part: Part }) {
  if (part.kind === 'file') return <FilePart file={part} />;
  if (part.omitted === 'hidden') {
    return (
      <p className="part-omitted">
        <EyeOff />
        {part.kind === 'text' ? 'Text' : 'Data'} hidden: content capture is off in this agent.
      </p>
    );
  }
  return (
    <>
      {part.kind === 'text' && <MessageText text={part.text} />}
      {part.kind === 'data' && part.data != null && <DataTree data={part.data} />}
      {part.omitted === 'cut' && (
        <p className="part-omitted">
          <Scissors />
          Cut: the rest was over the size limit for recorded content.
        </p>
      )}
    </>
  );
}

/** A file's address comes from an agent, so it is shown but never linked or loaded. */
function FilePart({ file }: { file: Extract<Part, { kind: 'file' }> }) {
  const facts = [file.mediaType, file.sizeBytes === undefined ? null : formatBytes(file.sizeBytes)].filter(Boolean);
  return (
    <div className="part-file">
      <File />
      <div>
        <bdi className="part-file-name">
          <Highlighted text={file.name ?? 'Unnamed file'} />
        </bdi>{' '}
        <span className="faint">{facts.join(' · ')}</span>
        {file.url && <code className="part-file-url faint">{file.url}</code>}
      </div>
    </div>
  );
}
