import { Check, ChevronDown, Copy, Search } from 'lucide-react';
import { useEffect, useEffectEvent, useState } from 'react';
import './controls.css';

interface ChoiceProps<Value extends string> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: string }[];
  onChange(value: Value): void;
}

export function Select<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <span className="select">
      <select
        className="field select-input"
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.target.value as Value)}
      >
        {options.map((option) => (
          <option key={option.value} value={option.value}>
            {option.label}
          </option>
        ))}
      </select>
      <ChevronDown className="select-arrow" />
    </span>
  );
}

export function Segments<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <fieldset className="segments" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          className="segment truncate"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </fieldset>
  );
}

const TYPING_PAUSE_MS = 250;

/** Reports its text once typing pauses, and follows `value` when that changes from outside, as on Back. */
export function SearchBox(props: { label: string; placeholder: string; value: string; onChange(text: string): void }) {
  const [draft, setDraft] = useState<string | null>(null);
  if (draft === props.value) setDraft(null);
  const report = useEffectEvent(props.onChange);

  useEffect(() => {
    if (draft === null) return;
    const timer = setTimeout(() => report(draft), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);

  return (
    <label className="field search">
      <Search />
      <input
        type="search"
        className="search-input"
        dir="auto"
        maxLength={1000}
        aria-label={props.label}
        placeholder={props.placeholder}
        value={draft ?? props.value}
        onChange={(event) => setDraft(event.target.value)}
      />
    </label>
  );
}

const COPIED_FOR_MS = 1500;

interface CopyProps {
  /** A function, for what is costly to make. */
  text: string | (() => string);
  label: string;
  /** A quiet word beside the icon. */
  caption?: string;
}

export function CopyButton({ text, label, caption }: CopyProps) {
  const [copied, setCopied] = useState(false);

  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), COPIED_FOR_MS);
    return () => clearTimeout(timer);
  }, [copied]);

  return (
    <button
      type="button"
      className={caption ? 'quiet-button' : 'icon-button'}
      title={label}
      aria-label={copied ? 'Copied' : label}
      onClick={async () => setCopied(await copy(typeof text === 'string' ? text : text()))}
    >
      {copied ? <Check /> : <Copy />}
      {caption}
    </button>
  );
}

async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // There is no clipboard API over plain HTTP, except on localhost.
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData('text/plain', text);
      event.preventDefault();
    };
    document.addEventListener('copy', fill);
    const done = document.execCommand('copy');
    document.removeEventListener('copy', fill);
    return done;
  }
}
