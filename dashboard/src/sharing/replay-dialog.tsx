import { useState } from 'react';
import { isSend } from '../api/protocol';
import { useStatus } from '../api/queries';
import type { Conversation } from '../api/types';
import { Command } from '../ui/command';
import { Dialog } from '../ui/dialog';
import { SelectInput, TextInput } from '../ui/form';
import { Loaded } from '../ui/notice';
import { replayCommand } from './replay-command';
import './sharing.css';

const OFFERED_CALLS = 200;

/** A replay has real effects and needs the user's credentials, so it is run from a terminal, never from here. */
export default function ReplayDialog({ conversation, onClose }: { conversation: Conversation; onClose(): void }) {
  const sends = conversation.calls.filter(({ method }) => isSend(method));
  const callees = [...new Set(sends.map(({ callee }) => callee))];
  const [call, setCall] = useState('');
  const [to, setTo] = useState('');
  const [serve, setServe] = useState(callees.at(-1) ?? '');
  const calls = sends.slice(0, OFFERED_CALLS).map(({ id, caller, callee }, index) => ({
    value: id.slice(id.indexOf('-') + 1),
    label: `${index + 1}. ${caller ?? 'Unknown caller'} → ${callee}`,
  }));
  const endpoint = document.baseURI.replace(/\/$/, '');

  return (
    <Dialog title="Replay this conversation" onClose={onClose}>
      <Loaded query={useStatus()}>
        {({ command }) => (
          <>
            <section className="share-section" aria-label="Send it again">
              <h3>Send it again</h3>
              <p className="share-note">
                The command says what it will send, and asks first. The result is a new conversation, linked to this
                one.
              </p>
              <div className="share-fields">
                <SelectInput
                  label="Send"
                  value={call}
                  options={[{ value: '', label: 'The entry messages' }, ...calls]}
                  onChange={setCall}
                />
                <TextInput label="To" placeholder="The recorded address" value={to} onChange={setTo} />
              </div>
              <Command
                label="Copy the replay command"
                text={replayCommand(command, endpoint, conversation.id, { call, to: to.trim() })}
              />
            </section>
            {serve && (
              <section className="share-section" aria-label="Play an agent back">
                <h3>Play an agent back</h3>
                <p className="share-note">It answers on loopback as it did here, so its caller can run without it.</p>
                <div className="share-fields">
                  <SelectInput
                    label="Agent"
                    value={serve}
                    options={callees.map((value) => ({ value, label: value }))}
                    onChange={setServe}
                  />
                </div>
                <Command
                  label="Copy the playback command"
                  text={replayCommand(command, endpoint, conversation.id, { serve })}
                />
              </section>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
