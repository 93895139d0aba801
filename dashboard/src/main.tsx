import '@fontsource-variable/inter/wght.css';
import './styles/tokens.css';
import './styles/base.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { createBrowserRouter, RouterProvider } from 'react-router';
import { AgentsPage } from './agents/agents-page';
import { queryClient } from './api/client';
import { ConversationPage } from './conversation/conversation-page';
import { ConversationsPage } from './conversations/conversations-page';
import { FindingPage } from './findings/finding-page';
import { FindingsPage } from './findings/findings-page';
import { settleBasePath } from './shell/base-path';
import { CrashPage, NotFoundPage } from './shell/fallback-pages';
import { RequireLogin } from './shell/login';
import { Shell } from './shell/shell';
import { applySavedTheme } from './shell/theme-switch';
import { TracePage } from './traces/trace-page';
import { TracesPage } from './traces/traces-page';
import { Loading } from './ui/notice';

// Pages with heavy libraries load when they are opened, so that the link in an alert does not wait for them.
const pages = [
  { index: true, lazy: async () => ({ Component: (await import('./overview/overview-page')).OverviewPage }) },
  { path: 'findings', Component: FindingsPage },
  { path: 'findings/:id', Component: FindingPage },
  { path: 'alerts', lazy: async () => ({ Component: (await import('./alerts/alerts-page')).AlertsPage }) },
  { path: 'conversations', Component: ConversationsPage },
  { path: 'conversations/:id', Component: ConversationPage },
  { path: 'compare', lazy: async () => ({ Component: (await import('./compare/compare-page')).ComparePage }) },
  { path: 'agents', Component: AgentsPage },
  { path: 'agents/:name', lazy: async () => ({ Component: (await import('./agents/agent-page')).AgentPage }) },
  { path: 'traces', Component: TracesPage },
  { path: 'traces/:id', Component: TracePage },
  { path: '*', Component: NotFoundPage },
];

const router = createBrowserRouter(
  [{ Component: Shell, children: [{ ErrorBoundary: CrashPage, HydrateFallback: Loading, children: pages }] }],
  {
    basename: settleBasePath(),
  },
);

applySavedTheme();
createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <RequireLogin>
        <RouterProvider router={router} />
      </RequireLogin>
    </QueryClientProvider>
  </StrictMode>,
);
