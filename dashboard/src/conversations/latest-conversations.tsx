import { Link } from 'react-router';
import { useConversations } from '../api/queries';
import { paths } from '../shell/paths';
import { Loaded } from '../ui/notice';
import { Panel } from '../ui/page';
import { ConversationTable } from './conversation-table';

const SHOWN = 8;

export function LatestConversations({ agent }: { agent?: string }) {
  const conversations = useConversations({ agent, limit: SHOWN });
  return (
    <Panel
      title="Latest conversations"
      aside={
        <Link className="link" to={paths.conversations({ agent })}>
          View all
        </Link>
      }
    >
      <Loaded query={conversations}>
        {({ items }) =>
          items.length > 0 ? (
            <ConversationTable rows={items} outdated={conversations.isPlaceholderData} />
          ) : (
            <p className="panel-empty">None yet. A conversation appears here as soon as a message is sent.</p>
          )
        }
      </Loaded>
    </Panel>
  );
}
