import { CopyButton } from './controls';
import './command.css';

/** A line for a shell. */
export function Command({ text, label = 'Copy command' }: { text: string; label?: string }) {
  return (
    <div className="command">
      <code className="command-text">{text}</code>
      <CopyButton text={text} label={label} />
    </div>
  );
}
