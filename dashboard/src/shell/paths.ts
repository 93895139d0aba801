type Search = Record<string, string | undefined>;

function withSearch(path: string, search: Search = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(search)) if (value) query.set(name, value);
  return query.size > 0 ? `${path}?${query}` : path;
}

export const paths = {
  alerts: (search?: Search) => withSearch('/alerts', search),
  conversations: (search?: Search) => withSearch('/conversations', search),
  conversation: (id: string, search?: Search) => withSearch(`/conversations/${encodeURIComponent(id)}`, search),
  compare: (search?: Search) => withSearch('/compare', search),
  findings: (search?: Search) => withSearch('/findings', search),
  finding: (id: string) => `/findings/${encodeURIComponent(id)}`,
  agent: (name: string, search?: Search) => withSearch(`/agents/${encodeURIComponent(name)}`, search),
  trace: (id: string, search?: Search) => withSearch(`/traces/${encodeURIComponent(id)}`, search),
};
