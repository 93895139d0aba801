import { Trash2 } from 'lucide-react';
import { useNavigate } from 'react-router';
import { useForgetAgent } from '../api/alerts';
import { Confirm } from '../ui/confirm';

/** For an agent with no running instance. */
export function Forget({ name }: { name: string }) {
  const navigate = useNavigate();
  return (
    <Confirm
      className="button"
      label={
        <>
          <Trash2 />
          Forget
        </>
      }
      question={`Forget ${name}?`}
      verb="Forget it"
      action={useForgetAgent(name)}
      onDone={() => navigate('/agents', { replace: true })}
    >
      Do this once it is retired. Its findings and alerts resolve, and it leaves the lists and the map until it is seen
      again. Its conversations stay.
    </Confirm>
  );
}
