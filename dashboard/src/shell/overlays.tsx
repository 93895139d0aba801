import { useState } from 'react';
import { Dialog } from '../ui/dialog';
import { Checkbox } from '../ui/form';
import { Keys } from './keys';
import { Palette } from './palette';
import { readPreference, savePreference } from './preferences';
import { SECTIONS } from './sections';
import { MODIFIER, type Overlay } from './shortcuts';
import './palette.css';

const SHORTCUTS: [string, string[]][] = [
  ['Search or jump', [MODIFIER, 'K']],
  ["The page's search box", ['/']],
  ['Next or previous row', ['J', 'K']],
  ['Move in a diagram', ['↑', '↓', 'Home', 'End']],
  ['Close', ['Esc']],
  ['This list', ['?']],
  ...SECTIONS.map(({ label, letter }): [string, string[]] => [`Go to ${label}`, ['G', letter]]),
];

export default function Overlays({ overlay, show }: { overlay: Overlay; show(overlay: Overlay): void }) {
  if (overlay === null) return null;
  const isPalette = overlay === 'palette';
  return (
    <Dialog
      key={overlay}
      title={isPalette ? 'Search or jump' : 'Keyboard shortcuts'}
      bare={isPalette}
      onClose={() => show(null)}
    >
      {isPalette ? <Palette show={show} /> : <Shortcuts />}
    </Dialog>
  );
}

function Shortcuts() {
  const [usesLetters, setUsesLetters] = useState(() => readPreference('letter-keys') !== 'off');
  function choose(on: boolean) {
    setUsesLetters(on);
    savePreference('letter-keys', on ? '' : 'off');
  }
  return (
    <>
      <dl className="shortcuts">
        {SHORTCUTS.map(([effect, keys]) => (
          <div key={effect} className="shortcut">
            <dt>{effect}</dt>
            <dd>
              <Keys keys={keys} />
            </dd>
          </div>
        ))}
      </dl>
      <Checkbox isSelected={usesLetters} onChange={choose}>
        Use the shortcuts that need no {MODIFIER}
      </Checkbox>
    </>
  );
}
