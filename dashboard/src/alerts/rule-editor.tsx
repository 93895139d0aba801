import { type FormEvent, useMemo, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { useDeleteRule, useSaveRule } from '../api/alerts';
import type { Rule, RuleSpec } from '../api/types';
import { Confirm } from '../ui/confirm';
import { CopyButton } from '../ui/controls';
import { FormError } from '../ui/form';
import { Panel } from '../ui/page';
import { type Draft, findProblems, toDraft, toSpec } from './rule-draft';
import { RuleFields } from './rule-fields';
import { RulePreview } from './rule-preview';
import { defaultOf, toYaml } from './rule-wording';

const NEW_RULE: RuleSpec = { name: '', type: 'error_rate', above: 0.1, min_calls: 10 };

interface RuleEditorProps {
  /** Undefined for a new one. */
  rule: Rule | undefined;
  names: string[];
  channels: string[];
  onDone(): void;
}

export function RuleEditor({ rule, names, channels, onDone }: RuleEditorProps) {
  const form = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useState(() => toDraft(rule ?? NEW_RULE));
  const [submitted, setSubmitted] = useState(false);
  const saving = useSaveRule();
  const spec = useMemo(() => toSpec(draft), [draft]);
  const isFixed = rule?.source === 'configuration';

  // A new rule is listed a moment before its editor closes.
  const takenNames = rule || saving.isPending || saving.isSuccess ? [] : names;
  const problems = findProblems(draft, { channels, takenNames });
  const wrong = Object.keys(problems) as (keyof Draft)[];
  const shown = Object.fromEntries(wrong.filter((key) => submitted || draft[key]).map((key) => [key, problems[key]]));
  const isComplete = wrong.every((key) => key === 'name' || key === 'channels');

  function save(event: FormEvent) {
    event.preventDefault();
    flushSync(() => setSubmitted(true));
    if (wrong.length > 0) form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
    else if (!isFixed) saving.mutate(spec, { onSuccess: onDone });
  }

  return (
    <div className="rule-editor">
      <Panel title="Rule">
        <form ref={form} className="form alerts-padded" onSubmit={save}>
          {isFixed && (
            <p className="alerts-aside">
              This rule is in the configuration file, so it cannot be saved here. Try changes out, and copy the YAML
              into the file.
            </p>
          )}
          <RuleFields
            draft={draft}
            problems={shown}
            isNew={!rule}
            channels={channels}
            onChange={(changes) => setDraft({ ...draft, ...changes })}
          />
          <FormError error={saving.error} />
          <div className="toolbar">
            {!isFixed && (
              <button type="submit" className="button button-primary" disabled={saving.isPending}>
                Save
              </button>
            )}
            <button type="button" className="button" onClick={onDone}>
              Cancel
            </button>
            <span className="toolbar-gap" />
            {rule?.source === 'api' && <RemoveRule name={rule.name} onDone={onDone} />}
          </div>
        </form>
      </Panel>
      <div className="rule-editor-side">
        <RulePreview rule={isComplete ? spec : undefined} />
        <Panel
          title="In a2ascope.yaml"
          aside={wrong.length === 0 && <CopyButton caption="Copy as YAML" text={toYaml(spec)} label="Copy as YAML" />}
        >
          {wrong.length === 0 ? (
            <pre className="code-text alerts-padded">{toYaml(spec)}</pre>
          ) : (
            <p className="panel-empty">It shows here once the rule is complete and has a name.</p>
          )}
        </Panel>
      </div>
    </div>
  );
}

function RemoveRule({ name, onDone }: { name: string; onDone(): void }) {
  const restores = defaultOf(name) !== undefined;
  const verb = restores ? 'Restore the default' : 'Delete';
  const question = restores ? `Restore the default for ${name}?` : `Delete the rule ${name}?`;
  return (
    <Confirm className="button" label={verb} {...{ verb, question, onDone }} action={useDeleteRule(name)}>
      {restores ? 'Your changes to it are lost.' : 'Its alerts resolve, and stay in the history.'}
    </Confirm>
  );
}
